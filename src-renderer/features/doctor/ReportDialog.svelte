<script lang="ts">
  import type { TableAddress } from '../../../src-main/contract/tables';
  import { showUnseen } from '../../../src-main/contract/text';
  import { host } from '../../calls/host';
  import { query } from '../../calls/query.svelte';
  import { AsyncCall } from '../../calls/task.svelte';
  import { copy } from '../../text/announcer.svelte';
  import Button from '../../ui/Button.svelte';
  import Dialog from '../../ui/Dialog.svelte';
  import ErrorBanner from '../../ui/ErrorBanner.svelte';
  import Loadable from '../../ui/Loadable.svelte';
  import PathText from '../../ui/PathText.svelte';
  import { Copy, Download } from '../../ui/icons';
  import Sheet from '../../ui/Sheet.svelte';

  interface Props {
    address: TableAddress;
    id: string;
    onclose: () => void;
  }

  const { address, id, onclose }: Props = $props();

  const report = query('doctor.report', () => ({ address, id }));
  const saving = new AsyncCall<string | null>();
  const markdown = $derived(report.value?.markdown ?? '');
  const refusal = $derived(report.value ? undefined : 'The report has not been read.');
</script>

<Dialog title="Incident report" width={820} {onclose}>
  <Loadable task={report} label="Reading the report">
    <div class="lines report">
      {#each report.value?.sections ?? [] as { title, text, items, isNumbered, table }, index (index)}
        {#if index > 0}<h3>{title}</h3>{/if}
        {#if text}<p class="wrap">{showUnseen(text, {})}</p>{/if}
        {#if items}
          <svelte:element this={isNumbered ? 'ol' : 'ul'} class="items">
            {#each items as item, place (place)}<li class="wrap">{showUnseen(item, {})}</li>{/each}
          </svelte:element>
        {/if}
        {#if table}
          <Sheet items={table.rows} headings={table.headings} page={Infinity}>
            {#snippet row(cells)}
              {#each cells as cell, column (column)}
                <td class={cell.length > 24 ? 'wrap' : 'nowrap'}>{showUnseen(cell, {})}</td>
              {/each}
            {/snippet}
          </Sheet>
        {/if}
      {:else}
        <pre class="mono wrap">{markdown}</pre>
      {/each}
    </div>
  </Loadable>
  <ErrorBanner error={saving.error} inset />
  {#snippet footer()}
    <span class="grow muted row"><PathText path={saving.value ?? report.value?.path ?? ''} /></span>
    <Button icon={Copy} {refusal} onclick={() => copy(markdown, 'the report')}>
      Copy Markdown
    </Button>
    <Button
      icon={Download}
      {refusal}
      onclick={() => saving.run(() => host.saveText(`incident-${id}.md`, markdown))}
    >
      Save…
    </Button>
    <Button data-initial-focus onclick={onclose}>Close</Button>
  {/snippet}
</Dialog>

<style>
  .report {
    min-height: 160px;
  }
  h3 {
    margin-top: 10px;
  }
  .items {
    padding-left: 20px;
    list-style: revert;
  }
</style>

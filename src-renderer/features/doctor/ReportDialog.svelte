<script lang="ts">
  import type { TableAddress } from '../../../src-main/contract/tables';
  import { host } from '../../calls/host';
  import { query } from '../../calls/query.svelte';
  import { Task } from '../../calls/task.svelte';
  import { copy } from '../../text/announcer.svelte';
  import Button from '../../ui/Button.svelte';
  import Dialog from '../../ui/Dialog.svelte';
  import ErrorBanner from '../../ui/ErrorBanner.svelte';
  import { Copy, Download } from '../../ui/icons';
  import Loadable from '../../ui/Loadable.svelte';
  import PathText from '../../ui/PathText.svelte';
  import { reportBlocks } from './report-blocks';

  interface Props {
    address: TableAddress;
    id: string;
    onclose: () => void;
  }

  const { address, id, onclose }: Props = $props();

  const report = query('doctor.report', () => ({ address, id }));
  const saving = new Task<string | null>();
  const markdown = $derived(report.value?.markdown ?? '');
  const refusal = $derived(report.value ? undefined : 'The report has not been read.');
</script>

<Dialog title="Incident report" width={820} {onclose}>
  <Loadable task={report} label="Reading the report">
    <div class="stack report">
      {#each reportBlocks(markdown).slice(1) as block, index (index)}
        {#if block.kind === 'table'}
          <table class="sheet">
            <thead>
              <tr>
                {#each block.rows[0] ?? [] as cell, column (column)}<th>{cell}</th>{/each}
              </tr>
            </thead>
            <tbody>
              {#each block.rows.slice(1) as cells, row (row)}
                <tr>
                  {#each cells as cell, column (column)}<td
                      class={cell.length > 24 ? 'wrap' : 'short'}
                    >
                      {cell}
                    </td>{/each}
                </tr>
              {/each}
            </tbody>
          </table>
        {:else if block.kind === 'list'}
          <svelte:element this={block.ordered ? 'ol' : 'ul'} class="items">
            {#each block.items as item, place (place)}<li class="wrap">{item}</li>{/each}
          </svelte:element>
        {:else if block.kind === 'heading'}
          <h3>{block.text}</h3>
        {:else}
          <p class="wrap">{block.text}</p>
        {/if}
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
    gap: 6px;
    min-height: 160px;
  }
  h3 {
    margin-top: 10px;
  }
  .items {
    margin: 0;
    padding-left: 20px;
    list-style: revert;
  }
  .short {
    white-space: nowrap;
  }
</style>

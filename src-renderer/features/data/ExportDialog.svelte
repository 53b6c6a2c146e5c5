<script lang="ts">
  import { onDestroy } from 'svelte';
  import type { ExportRequest } from '../../../src-main/contract/methods';
  import type { ExportFormat } from '../../../src-main/contract/rows';
  import { host } from '../../calls/host';
  import { Task } from '../../calls/task.svelte';
  import { announce } from '../../ui/announcer.svelte';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import Choices from '../../ui/Choices.svelte';
  import Dialog from '../../ui/Dialog.svelte';
  import ErrorText from '../../ui/ErrorText.svelte';
  import Facts from '../../ui/Facts.svelte';
  import Waiting from '../../ui/Waiting.svelte';
  import { getSession } from '../table/session.svelte';

  const { rows, onclose }: { rows: Omit<ExportRequest, 'format'>; onclose: () => void } = $props();

  const session = getSession();
  const exporting = new Task<string | null>();
  let format = $state<ExportFormat>('csv');
  let guarded = $state(true);

  const order = $derived(
    rows.sort?.map(({ column, descending }) => column + (descending ? ' DESC' : '')),
  );

  onDestroy(() => exporting.reset());

  async function save(): Promise<void> {
    const request = { ...rows, format, ...(format === 'csv' && { raw: !guarded }) };
    const path = await exporting.run((options) => host.exportRows(request, options));
    if (!path) return;
    announce(`Exported to ${path}`);
    onclose();
  }
</script>

<Dialog title="Export rows" {onclose} onsubmit={save}>
  <Choices
    label="Format"
    bind:value={format}
    choices={[
      { value: 'csv', label: 'CSV' },
      { value: 'jsonl', label: 'JSON Lines' },
      { value: 'parquet', label: 'Parquet' },
    ]}
  />
  <Facts
    facts={[
      { label: 'From', value: session.name(session.shown.value?.version ?? null) },
      { label: 'Rows', value: rows.where ?? 'all' },
      ...(order?.length ? [{ label: 'Order', value: order.join(', ') }] : []),
    ]}
  />
  {#if format === 'csv'}
    <label class="row">
      <input type="checkbox" bind:checked={guarded} />Keep spreadsheets from running text as
      formulas
    </label>
  {/if}
  {#if exporting.error}<Banner tone="danger" inset>
      <ErrorText error={exporting.error} />
    </Banner>{/if}
  {#snippet footer()}
    <div class="grow">
      {#if exporting.slow}<Waiting label="Exporting" progress={exporting.progress} />{/if}
    </div>
    <Button onclick={onclose}>Cancel</Button>
    <Button
      type="submit"
      variant="primary"
      data-initial-focus
      refusal={exporting.running ? 'The export is under way.' : undefined}
    >
      Export
    </Button>
  {/snippet}
</Dialog>

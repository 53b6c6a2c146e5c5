<!-- @component Imports files into `table`, or into a new table in the open lake. -->
<script lang="ts">
  import type { Intent } from '../../../src-main/contract/plans';
  import type { FormatName, TableAddress, TableEntry } from '../../../src-main/contract/tables';
  import { workspace } from '../../app/workspace.svelte';
  import { query } from '../../calls/query.svelte';
  import { baseName } from '../../text/names';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import Choices from '../../ui/Choices.svelte';
  import Dialog from '../../ui/Dialog.svelte';
  import ErrorText from '../../ui/ErrorText.svelte';
  import Waiting from '../../ui/Waiting.svelte';
  import ColumnEditor from './ColumnEditor.svelte';
  import { ImportDraft } from './draft.svelte';
  import { formatChoices } from './formats';
  import Reviewing from './Reviewing.svelte';
  import SourceFields from './SourceFields.svelte';
  import TextField from './TextField.svelte';

  const { table, onclose }: { table: TableEntry | undefined; onclose: () => void } = $props();

  const draft = new ImportDraft();
  const catalog = workspace.source?.kind === 'catalog' ? workspace.source.name : undefined;
  let format = $state<FormatName>(workspace.table?.format ?? 'delta');
  let place = $state('');
  let showOptions = $state(false);
  let reviewing = $state.raw<{ address: TableAddress; intent: Intent } | null>(null);

  const info = query('table.info', () => (table ? { address: table.address } : null));
  const preview = query('import.preview', () =>
    draft.source.files.length > 0 ? { source: draft.source, address: table?.address } : null,
  );
  const suggestion = $derived.by(() => {
    const stem = baseName(draft.source.files[0] ?? '').replace(/\..*/, '') || 'new_table';
    if (catalog !== undefined)
      return [...(workspace.table?.parents ?? ['default']), stem].join('.');
    const root = workspace.lake.value?.root;
    // A table that was opened by itself is its own lake, and the new one goes beside it.
    const folder = root === workspace.table?.address.table ? root?.replace(/\/[^/]*$/, '') : root;
    return folder === undefined ? '' : `${folder}/${stem}`;
  });
  const refusal = $derived.by(() => {
    if (draft.source.files.length === 0) return 'Add a file first.';
    if (preview.running || (table && !info.value)) return 'The files are being read.';
    if (!preview.value) return 'The files cannot be read yet.';
    if (!table) return place || suggestion ? undefined : 'Name the new table first.';
    return draft.mode === 'replace' && !draft.predicate ? 'Say which rows to replace.' : undefined;
  });

  $effect(() => {
    if (preview.error?.hint?.includes('--')) showOptions = true;
  });

  function review(): void {
    if (refusal || !preview.value) return;
    const { columns } = preview.value;
    const existing = info.value?.columns.map(({ name }) => name) ?? [];
    reviewing = table
      ? { address: table.address, intent: draft.importIntent(columns, existing) }
      : {
          address: { table: place || suggestion, catalog },
          intent: draft.createIntent(columns, format),
        };
  }
</script>

{#each reviewing ? [reviewing] : [] as source (source)}
  <Reviewing {source} onback={() => (reviewing = null)} ondone={onclose} />
{:else}
  <Dialog
    title={table ? `Import into ${table.name}` : 'New table from files'}
    width={720}
    {onclose}
    onsubmit={review}
  >
    <SourceFields bind:source={draft.source} bind:showOptions />
    {#if preview.error}
      <Banner tone="danger" inset><ErrorText error={preview.error} /></Banner>
    {:else if preview.value}
      <div>
        <ColumnEditor {draft} columns={preview.value.columns} existing={info.value?.columns} />
      </div>
      {#each preview.value.doubts as { message }, index (index)}
        <Banner tone="warning" inset>{message}</Banner>
      {/each}
    {/if}
    <div class="row settings">
      {#if table}
        <Choices
          label="Existing rows"
          bind:value={draft.mode}
          choices={[
            { value: 'append', label: 'Append' },
            { value: 'overwrite', label: 'Overwrite all' },
            { value: 'replace', label: 'Overwrite where' },
          ]}
        />
        {#if draft.mode === 'replace'}
          <label class="field grow mono">
            <span class="muted">WHERE</span>
            <input aria-label="Rows to replace" spellcheck="false" bind:value={draft.predicate} />
          </label>
        {/if}
      {:else}
        <TextField
          label={catalog === undefined ? 'Folder of the new table' : 'Namespace and name'}
          value={place || suggestion}
          onenter={(text) => (place = text)}
        />
        <div class="partitioning">
          <TextField
            label="Partition by"
            placeholder="Optional"
            value={draft.partitioning}
            onenter={(text) => (draft.partitioning = text)}
          />
        </div>
        <Choices label="Format" bind:value={format} choices={formatChoices} />
      {/if}
    </div>
    {#snippet footer()}
      <div class="grow">
        {#if preview.slow}<Waiting label="Reading the files" progress={preview.progress} />{/if}
      </div>
      <Button onclick={onclose}>Cancel</Button>
      <Button type="submit" variant="primary" {refusal}>Review…</Button>
    {/snippet}
  </Dialog>
{/each}

<style>
  .settings {
    align-items: end;
    gap: 8px;
  }
  .partitioning {
    width: 150px;
  }
</style>

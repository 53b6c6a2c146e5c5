<script lang="ts">
  import { SvelteSet } from 'svelte/reactivity';
  import type { DraftColumn, SchemaCheck } from '../../../src-main/contract/schema';
  import { plural } from '../../../src-main/contract/text';
  import Button from '../../ui/Button.svelte';
  import { Plus } from '../../ui/icons';
  import ColumnRow from './ColumnRow.svelte';
  import EditSheet from './EditSheet.svelte';
  import type { SchemaDraftState } from './draft.svelte';
  import { freeName } from './edit-list';
  import { treeRows } from './tree-rows';

  const { draft, check, filter }: { draft: SchemaDraftState; check: SchemaCheck; filter: string } =
    $props();

  const PAGE = 150;
  const collapsed = new SvelteSet<string>();
  let limit = $state(PAGE);
  const rows = $derived(treeRows(check, collapsed, filter));
  const shown = $derived(
    rows.filter(({ verdicts }, index) => index < limit || verdicts.length > 0),
  );

  function add(parent: DraftColumn | null): void {
    const taken = (parent?.children ?? check.columns).map(({ name }) => name);
    collapsed.delete(JSON.stringify(parent?.ids));
    draft.add({
      op: 'add',
      column: [...(parent?.path ?? []), freeName('new_column', taken)],
      type: 'string',
      basis: { ids: parent?.ids ?? [] },
    });
  }
</script>

<EditSheet
  title="Columns"
  minWidth="620px"
  headings={[
    ['Column', '26%'],
    ['Type', '17.5%'],
    ['Not null', '62px'],
    ['Default', '10%'],
    ['Comment', 'auto'],
  ]}
>
  {#each shown as row (row.key)}
    <ColumnRow
      {draft}
      {row}
      isOpen={!collapsed.has(row.key)}
      ontoggle={() => collapsed.delete(row.key) || collapsed.add(row.key)}
      onadd={add}
    />
  {/each}
  {#snippet adder()}
    <Button variant="ghost" icon={Plus} onclick={() => add(null)}>Add column</Button>
    {#if shown.length < rows.length}
      <Button variant="ghost" onclick={() => (limit += PAGE)}>
        Show more of {plural(rows.length, 'column')}
      </Button>
    {/if}
  {/snippet}
</EditSheet>

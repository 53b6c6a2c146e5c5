<!-- @component One table's columns before and after a migration, with the queries that each change affects. -->
<script lang="ts">
  import { SvelteSet } from 'svelte/reactivity';
  import { groupsByKey } from '../../../src-main/contract/groups';
  import type { MigrationTable } from '../../../src-main/contract/migrations';
  import { isBreaking } from '../../../src-main/contract/schema';
  import { count, plural } from '../../../src-main/contract/text';
  import { workspace } from '../../state/workspace.svelte';
  import { oneLine } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import DifferenceTable from '../schema/DifferenceTable.svelte';
  import EditSheet from '../schema/EditSheet.svelte';
  import { treeRows } from '../schema/tree-rows';
  import UpgradeNotice from '../schema/UpgradeNotice.svelte';
  import FormatBadge from '../table/FormatBadge.svelte';
  import ColumnChange from './ColumnChange.svelte';
  import { rowsToShow, type PlacedProblem } from './problems';
  import { TABLE_LOOKS } from './verdicts';

  interface Props {
    table: MigrationTable;
    problems: PlacedProblem[];
    onshow: (line: number) => void;
  }
  const { table, problems, onshow }: Props = $props();

  const FEW = 16;
  const PAGE = 150;
  const collapsed = new SvelteSet<string>();
  let limit = $state(FEW);

  const { name, address, format, check, lines } = $derived(table);
  const look = $derived(TABLE_LOOKS[table.state]);
  const byColumn = $derived(groupsByKey(problems, ({ column }) => column));
  const rows = $derived(treeRows(check, collapsed, ''));
  const shown = $derived(
    rowsToShow(rows, limit, ({ column, verdicts }) => verdicts.length > 0 || byColumn.has(column)),
  );
  const breaking = $derived(check.differences.filter(isBreaking).length);
  /** A property or a constraint has no row in the tree. */
  const goesBeyondColumns = $derived(
    check.edits.some((edit) => edit.changes && !rows.some((row) => row.verdicts.includes(edit))),
  );
</script>

<section class="card" aria-label={name}>
  <header class="row spaced">
    <h3 class="truncate">
      <button
        type="button"
        class="link"
        title="Show its schema"
        onclick={() => workspace.showTable(address, 'schema')}
      >
        {oneLine(name)}
      </button>
    </h3>
    <FormatBadge {format} />
    <span class="grow"></span>
    <Badge tone={look.tone}>{look.label}</Badge>
  </header>
  <EditSheet
    title="Columns of {name}"
    headings={[
      ['Before', 'auto'],
      ['After', 'auto'],
    ]}
  >
    {#each shown as row (row.key)}
      <ColumnChange
        {row}
        edits={check.edits}
        line={row.verdicts[0] && lines[check.edits.indexOf(row.verdicts[0])]}
        problems={byColumn.get(row.column) ?? []}
        isOpen={!collapsed.has(row.key)}
        ontoggle={() => collapsed.delete(row.key) || collapsed.add(row.key)}
        {onshow}
      />
    {/each}
  </EditSheet>
  {#if shown.length < rows.length}
    <p>
      <button type="button" class="link" onclick={() => (limit += PAGE)}>
        Show more ({plural(rows.length - shown.length, 'unchanged column')} left)
      </button>
    </p>
  {/if}
  {#each check.upgrades as upgrade (upgrade.feature)}<UpgradeNotice {upgrade} />{/each}
  {#if check.differences.length > 0}
    <details open={goesBeyondColumns}>
      <summary>
        <strong>{plural(check.differences.length, 'difference')}</strong>
        <span class="muted">{breaking > 0 ? count(breaking) : 'none'} breaking</span>
      </summary>
      <DifferenceTable label="Differences in {name}" differences={check.differences} />
    </details>
  {/if}
</section>

<style>
  section {
    overflow: clip;
  }
  header {
    height: 34px;
    padding: 0 10px 0 15px;
    border-bottom: 1px solid var(--border);
  }
  h3 {
    font-size: 13px;
  }
  h3 .link {
    color: inherit;
  }
  section > :global(section) {
    min-width: 0;
    margin: 0;
  }
  section :global(th) {
    position: static;
  }
  p,
  details {
    padding: 6px 15px;
  }
</style>

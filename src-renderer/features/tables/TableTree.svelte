<script lang="ts">
  import { SvelteSet } from 'svelte/reactivity';
  import type { TableEntry } from '../../../src-main/contract/tables';
  import { arraySource } from '../../calls/paged.svelte';
  import { addressKey, workspace } from '../../state/workspace.svelte';
  import { copy } from '../../text/announcer.svelte';
  import { oneLine, qualifiedName } from '../../text/names';
  import Button from '../../ui/Button.svelte';
  import SearchField from '../../ui/SearchField.svelte';
  import { Copy, Stethoscope, Table2 } from '../../ui/icons';
  import type { MenuEntry } from '../../ui/types';
  import VirtualList from '../../ui/virtual/VirtualList.svelte';
  import { watch } from '../../ui/watch.svelte';
  import { entryActions } from '../catalog-entries/actions';
  import HealthBadge from '../doctor/HealthBadge.svelte';
  import LakeDoctor from '../doctor/LakeDoctor.svelte';
  import FormatBadge from '../table/FormatBadge.svelte';
  import { formatLooks } from '../table/formats';
  import { viewChoices } from '../table/views';
  import { searchTables, treeRows, type TableTreeRow } from './tree';

  const { tables }: { tables: TableEntry[] } = $props();

  const closed = new SvelteSet<string>();
  let filter = $state('');
  let examining = $state(false);

  const rows = $derived(treeRows(searchTables(tables, filter), filter ? new Set() : closed));
  const keyOf = (row: TableTreeRow) =>
    row.kind === 'folder' ? `folder ${row.key}` : addressKey(row.table.address);
  // Follows the open table, except while the keyboard rests on a folder.
  let activeKey = $derived(
    workspace.table && !workspace.lakeView ? addressKey(workspace.table.address) : null,
  );

  const active = $derived(rows.findIndex((row) => keyOf(row) === activeKey));
  let list = $state<{ reveal(index: number): void }>();

  watch(
    () => activeKey,
    () => list?.reveal(active),
  );

  function select(row: TableTreeRow | undefined, clicked: boolean): void {
    if (!row) return;
    activeKey = keyOf(row);
    if (row.kind === 'table') workspace.table = row.table;
    else if (clicked) press('Enter', row);
  }

  function press(key: string, row: TableTreeRow): void {
    if (row.kind !== 'folder') return;
    if (key === 'ArrowLeft' || (key === 'Enter' && row.open)) closed.add(row.key);
    else if (key === 'ArrowRight' || key === 'Enter') closed.delete(row.key);
  }

  function menu(row: TableTreeRow): MenuEntry[] {
    if (row.kind === 'folder') return [];
    return [
      ...viewChoices.map(({ value, ...choice }) => ({
        ...choice,
        run: () => (workspace.view = value),
      })),
      'separator',
      ...entryActions(row.table),
      {
        label: 'Copy address',
        icon: Copy,
        run: () => void copy(row.table.address.table, 'the address'),
      },
    ];
  }
</script>

<div class="filter row">
  <SearchField label="Filter tables" bind:value={filter} />
  <Button icon={Stethoscope} tip="Examine every table" onclick={() => (examining = true)} />
</div>
{#if examining}<LakeDoctor onclose={() => (examining = false)} />{/if}
{#if rows.length === 0}<p class="padded muted wrap">No table matches “{filter}”.</p>{/if}
<VirtualList
  bind:this={list}
  label="Tables"
  placeOf={(row) => row}
  source={arraySource(rows, filter)}
  {active}
  onselect={(index, { clicked }) => select(rows[index], clicked)}
  onkey={press}
  {menu}
>
  {#snippet row(row)}
    {#if row.kind === 'folder'}
      <span class="truncate muted">{oneLine(row.name)}</span>
    {:else}
      {const { format, name } = $derived(row.table)}
      <span class="icon row toned" data-tone={formatLooks[format].tone}><Table2 /></span>
      <span
        class="name flow grow"
        title="{qualifiedName(row.table)}&#10;{formatLooks[format].label}"
      >
        <span class="truncate">{oneLine(name)}</span>
        <FormatBadge {format} />
      </span>
      <HealthBadge address={row.table.address} />
    {/if}
  {/snippet}
</VirtualList>

<style>
  .filter {
    padding: 0 10px 8px;
  }
  /* Stands where a folder has its arrow. */
  .icon {
    flex: none;
    margin-left: -19px;
  }
  /* The name matters more, so the format's badge wraps out of sight if both do not fit. */
  .name {
    justify-content: space-between;
    gap: 6px;
    height: 18px;
    overflow: clip;
  }
  @container (width < 210px) {
    .name > :global(.badge) {
      display: none;
    }
    .filter {
      gap: 2px;
      padding-inline: 8px 6px;
    }
  }
</style>

<script lang="ts" generics="Item">
  import { untrack } from 'svelte';
  import type { Column } from '../../../src-main/contract/tables';
  import ContextMenu from '../../ui/ContextMenu.svelte';
  import SplitPane from '../../ui/SplitPane.svelte';
  import { ArrowDown, ArrowUp, Braces, Copy, Eraser, PanelRight, Pencil } from '../../ui/icons';
  import type { MenuEntry } from '../../ui/types';
  import { watch } from '../../ui/watch.svelte';
  import GridHeader from './GridHeader.svelte';
  import GridPane from './GridPane.svelte';
  import ValueViewer from './ValueViewer.svelte';
  import { Grid, type GridInput } from './grid.svelte';
  import type { CellSelection } from './selection';
  import { nextSort } from './sort';
  import type { GridSort } from './types';

  interface Props extends GridInput<Item> {
    sort?: GridSort[];
    /** Makes the headers sort. */
    onsort?: (sort: GridSort[]) => void;
    onselect?: (selection: CellSelection | null) => void;
    /** They lead the context menu. */
    actions?: MenuEntry[];
  }

  const props: Props = $props();
  const { columns, panes, sort = [], editing, onsort, onselect, actions = [] } = $derived(props);

  const MENU_CLOSING_MS = 50;
  const grid = new Grid(untrack(() => props));
  const at = $derived(grid.selection?.focus.column ?? -1);
  const column = $derived(columns[at]);

  watch(
    () => grid.selection,
    (selection) => onselect?.(selection),
  );

  function sortEntries({ name }: Column): MenuEntry[] {
    const by = (descending: boolean) => () => onsort?.([{ column: name, descending }]);
    return [
      'separator',
      { label: 'Sort ascending', icon: ArrowUp, run: by(false) },
      { label: 'Sort descending', icon: ArrowDown, run: by(true) },
    ];
  }

  function editEntries(): MenuEntry[] {
    const refusal = grid.editRefusal;
    return [
      'separator',
      // After the menu has given the focus back.
      {
        label: 'Edit the cell',
        icon: Pencil,
        refusal,
        run: () => void setTimeout(() => grid.beginEdit(), MENU_CLOSING_MS),
      },
      { label: 'Set to NULL', icon: Eraser, refusal, run: () => grid.setNull() },
    ];
  }

  function menu(focused: Column): MenuEntry[] {
    return [
      ...actions,
      { label: 'Copy', icon: Copy, run: () => grid.copy('cells') },
      { label: 'Copy with column names', icon: Copy, run: () => grid.copy('with-header') },
      { label: 'Copy as JSON Lines', icon: Braces, run: () => grid.copy('json') },
      { label: 'Show the whole value', icon: PanelRight, run: () => (grid.viewerOpen = true) },
      ...(editing ? editEntries() : []),
      ...(onsort ? sortEntries(focused) : []),
    ];
  }
</script>

<SplitPane name="value viewer" edge="right" initial={280} open={grid.viewerOpen}>
  {#snippet side()}
    {const row = $derived(grid.focusedRow)}
    <ValueViewer
      {column}
      cell={row?.cells?.at(at)}
      before={row?.changed?.columns.includes(at) ? (row.before ?? row.replaced)?.at(at) : undefined}
      onclose={() => (grid.viewerOpen = false)}
    />
  {/snippet}
  <ContextMenu entries={column ? menu(column) : []}>
    <div class="panes fill">
      {#each panes as pane, index (index)}
        <div class="pane fill">
          {#if panes.length > 1}<h4 class="strip caption truncate">{pane.label}</h4>{/if}
          <GridPane {grid} {pane} onfocus={() => (grid.activePane = index)}>
            {#snippet header()}
              <GridHeader
                {grid}
                {sort}
                onsort={onsort && ((name, extend) => onsort(nextSort(sort, name, extend)))}
              />
            {/snippet}
          </GridPane>
        </div>
      {/each}
    </div>
  </ContextMenu>
</SplitPane>

<style>
  .panes {
    flex-direction: row;
    gap: 1px;
    background: var(--border-strong);
  }
  .pane {
    background: var(--surface);
  }
  h4 {
    padding: 3px 10px;
  }
</style>

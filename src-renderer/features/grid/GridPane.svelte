<script lang="ts" generics="Item">
  import type { Snippet } from 'svelte';
  import { count } from '../../../src-main/contract/text';
  import { indexesOf } from '../../ui/virtual/axis';
  import CellEditor from './CellEditor.svelte';
  import CellText from './CellText.svelte';
  import { HEADER_HEIGHT, ROW_HEIGHT, type Grid } from './grid.svelte';
  import { changeLooks } from './looks';
  import { holds } from './selection';
  import type { GridRow, Pane } from './types';

  interface Props {
    grid: Grid<Item>;
    pane: Pane<Item>;
    onfocus: () => void;
    header: Snippet;
  }

  const { grid, pane, onfocus, header }: Props = $props();

  const id = $props.id();
  const focus = $derived(grid.selection?.focus);
  const columns = $derived(indexesOf(grid.visibleColumns));
  let dragging = false;

  function isSelected(row: number, column: number): boolean {
    return (
      grid.bounds !== null && holds(grid.bounds.rows, row) && holds(grid.bounds.columns, column)
    );
  }

  function press(event: MouseEvent, row: number, column: number): void {
    dragging = event.button === 0;
    if (dragging || !isSelected(row, column)) grid.select({ row, column }, event.shiftKey);
  }
</script>

<svelte:window onmouseup={() => (dragging = false)} />

{#snippet cell({ cells, changed, before }: GridRow, row: number, column: number)}
  {const tone = $derived(changed?.columns.includes(column) ? changed.tone : undefined)}
  <div
    id="{id}-{row}-{column}"
    class={[
      'cell mono',
      {
        number: grid.columns[column]?.kind === 'number',
        focus: focus?.row === row && focus.column === column,
      },
    ]}
    role="gridcell"
    tabindex="-1"
    aria-colindex={column + 1}
    aria-selected={isSelected(row, column)}
    style:left="{grid.gutter + grid.across.start(column)}px"
    style:width="{grid.width(column)}px"
    onmousedown={(event) => press(event, row, column)}
    onmouseenter={() => dragging && grid.select({ row, column }, true)}
    ondblclick={() => (grid.editRefusal ? (grid.viewerOpen = true) : grid.beginEdit())}
  >
    {#if cells && tone}
      {#if before}<del data-tone="danger"><CellText cell={before.at(column)} /></del><span
          class="arrow muted"
        >
          →
        </span>{/if}<mark data-tone={tone}><CellText cell={cells.at(column)} /></mark>
    {:else if cells}<CellText
        cell={cells.at(column)}
      />{/if}{#if grid.editor?.row === row && grid.editor.column === column && grid.columns[column]}
      <CellEditor
        column={grid.columns[column]}
        cell={cells?.at(column) ?? null}
        onend={grid.endEdit.bind(grid, grid.editor)}
      />
    {/if}
  </div>
{/snippet}

<div
  class="grid virtual scroll"
  role="grid"
  tabindex="0"
  aria-label={pane.label}
  aria-readonly={!grid.isEditable}
  aria-multiselectable="true"
  aria-rowcount={grid.source.total === null ? -1 : grid.source.count + 1}
  aria-colcount={grid.columns.length}
  aria-activedescendant={focus && `${id}-${focus.row}-${focus.column}`}
  onfocusin={(event) => {
    // Cells come and go as the grid scrolls, so the grid itself keeps the focus.
    if (event.target instanceof HTMLTextAreaElement) return;
    event.currentTarget.focus({ preventScroll: true });
    onfocus();
  }}
  onkeydown={(event) => grid.press(event) && event.preventDefault()}
  {@attach grid.scroller.attach}
>
  <div
    style:width="{grid.gutter + grid.across.start(grid.across.count)}px"
    style:height="{grid.scroller.elementHeight}px"
  >
    {@render header()}
    {#each indexesOf(grid.visibleRows) as index (index)}
      {const item = $derived(grid.source.item(index))}
      {const row = $derived(item === undefined ? undefined : pane.row(item))}
      {const look = $derived(row?.mark && changeLooks[row.mark])}
      <div
        class={[
          'line virtual-row',
          { absent: row?.cells === null, tinted: look && row?.mark !== 'changed' },
        ]}
        role="row"
        aria-rowindex={index + 2}
        data-tone={look?.tone}
        style:top="{grid.scroller.place(HEADER_HEIGHT + index * ROW_HEIGHT)}px"
        style:--height="{ROW_HEIGHT}px"
      >
        <div
          class={['gutter mono', { marked: look }]}
          role="rowheader"
          tabindex="-1"
          aria-label={row?.mark}
          style:width="{grid.gutter}px"
          onmousedown={(event) => grid.selectRow(index, event.shiftKey)}
        >
          {#if grid.margin && item !== undefined}
            <div class="margin row" style:width="{grid.marginWidth}px">
              {@render grid.margin.note(item, index)}
            </div>
          {/if}
          {row?.cells === null ? '' : (look?.sign ?? count(index + 1))}
        </div>
        {#if row}
          {#each columns as column (column)}{@render cell(row, index, column)}{/each}
        {:else}
          <span class="placeholder"></span>
        {/if}
      </div>
    {/each}
  </div>
</div>

<style>
  .grid {
    cursor: default;
  }
  .line {
    gap: 10px;
    height: var(--height);
    border-bottom: 1px solid var(--border-soft);
  }
  .absent {
    background: var(--panel);
  }
  .gutter,
  .cell {
    height: var(--height);
    padding: 0 9px;
    outline: none;
    line-height: calc(var(--height) - 1px);
  }
  .gutter {
    position: sticky;
    left: 0;
    z-index: 2;
    flex: none;
    align-self: flex-start;
    padding: 0 8px 0 0;
    border-right: 1px solid var(--border);
    background: var(--panel);
    color: var(--faint);
    text-align: right;
  }
  .margin {
    container-type: inline-size;
    float: left;
    height: 100%;
    font-family: var(--font);
    font-weight: 400;
    text-align: left;
  }
  .marked {
    padding: 0;
    background: linear-gradient(var(--tint) 0 0), var(--surface);
    color: var(--tone);
    font-weight: 600;
    text-align: center;
  }
  .cell {
    position: absolute;
    top: 0;
    overflow: hidden;
    border-right: 1px solid var(--border-soft);
    text-overflow: ellipsis;
    white-space: pre;
  }
  .cell[aria-selected='true'] {
    background: var(--accent-soft);
  }
  .grid:focus .focus {
    box-shadow: inset 0 0 0 1.5px var(--accent);
  }
  del,
  mark {
    margin: 0 -3px;
  }
  .arrow {
    margin: 0 7px;
  }
</style>

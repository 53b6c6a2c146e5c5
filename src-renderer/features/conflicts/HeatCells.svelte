<!-- @component Rows of cells. Grey is by commits; colour, which takes over, is by contention. -->
<script lang="ts">
  import type { Tone } from '../../ui/types';
  import type { ChartCell, ChartColumn } from './trail';

  interface Props {
    rows: ChartCell[][];
    height: number;
    hotTone: Tone;
    describe: (cell: ChartCell) => string;
    onpick: (column: ChartColumn) => void;
  }

  const { rows, height, hotTone, describe, onpick }: Props = $props();

  const peak = (measure: 'commits' | 'hot') =>
    rows.flat().reduce((most, cell) => Math.max(most, cell[measure]), 1);
  const [busiest, hottest] = $derived([peak('commits'), peak('hot')]);
  const gap = $derived(height > 24 ? 8 : 1.5);
</script>

{#each rows as cells, row (row)}
  {#each cells as cell (cell.column.from)}
    <rect
      role="presentation"
      data-tone={cell.hot > 0 ? hotTone : 'neutral'}
      x={cell.column.x + 0.75}
      y={row * height + gap}
      width={Math.max(1, cell.column.width - 1.5)}
      height={height - 2 * gap}
      rx="2"
      opacity={cell.hot > 0
        ? 0.18 + (0.72 * cell.hot) / hottest
        : 0.1 + (0.18 * cell.commits) / busiest}
      onclick={() => onpick(cell.column)}
    >
      <title>{describe(cell)}</title>
    </rect>
  {/each}
{/each}

<style>
  rect {
    fill: var(--tone);
    cursor: pointer;
  }
  rect:hover {
    opacity: 1;
  }
</style>

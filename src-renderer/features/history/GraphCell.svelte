<!-- @component One row's slice of the graph. Without a commit, the lines that lead down to `cell`. -->
<script lang="ts">
  import type { Commit } from '../../../src-main/contract/history';
  import { lanesAbove, type GraphRow } from './lanes';

  interface Props {
    cell: GraphRow;
    lanes: number;
    height: number;
    commit: Commit | undefined;
  }

  const { cell, lanes, height, commit }: Props = $props();

  const MAX_WIDTH = 84;
  const SIDE_COLOURS = ['violet', 'teal', 'warning', 'success'];
  const gap = $derived(Math.min(12, MAX_WIDTH / lanes));
  const middle = $derived(height / 2);
  const x = (lane: number) => 5 + lane * gap;
  const colour = (lane: number) =>
    `var(--${SIDE_COLOURS[(lane - 1) % SIDE_COLOURS.length] ?? 'accent'})`;
</script>

<svg width={x(lanes - 1) + 6} {height} aria-hidden="true">
  {#each commit ? cell.passing : lanesAbove(cell) as lane (lane)}
    <path d="M{x(lane)} 0V{height}" style:stroke={colour(lane)} />
  {/each}
  {#if commit}
    {const own = $derived(colour(cell.lane))}
    {#each cell.arriving as lane (lane)}
      <path
        d="M{x(lane)} 0Q{x(lane)} {middle} {x(cell.lane)} {middle}"
        style:stroke={colour(lane)}
      />
    {/each}
    {#if cell.continues}<path d="M{x(cell.lane)} {middle}V{height}" style:stroke={own} />{/if}
    <circle
      cx={x(cell.lane)}
      cy={middle}
      r="3.25"
      style:stroke={own}
      style:fill={commit.version === null ? 'var(--surface)' : own}
    />
  {/if}
</svg>

<style>
  svg {
    flex: none;
    fill: none;
    stroke-width: 1.5;
  }
</style>

<!-- @component A column's nulls, minimum and maximum at each version. -->
<script lang="ts">
  import { count } from '../../../src-main/contract/text';
  import type { ColumnHistory, ColumnPoint } from '../../../src-main/contract/tracing';
  import { oneLine } from '../../text/names';
  import type { HistoryState } from './history.svelte';
  import { alarmOf, magnitude, stepPath } from './plot';
  import VersionPlot from './VersionPlot.svelte';

  const { history, traced }: { history: HistoryState; traced: ColumnHistory } = $props();

  const { column, points, flags } = $derived(traced);
  const lows = $derived(points.map(({ lowerBound }) => magnitude(column, lowerBound)));
  const highs = $derived(points.map(({ upperBound }) => magnitude(column, upperBound)));
  const least = $derived(Math.min(...lows.filter(Number.isFinite)));
  const most = $derived(Math.max(...highs.filter(Number.isFinite)));
  const axis = $derived.by(() => {
    const top = points[highs.indexOf(most)]?.upperBound;
    const bottom = points[lows.indexOf(least)]?.lowerBound;
    const short = (text: string) => (column.kind === 'temporal' ? text.replace(/T.*/, '') : text);
    return top && bottom ? { top: short(top), bottom: short(bottom) } : undefined;
  });

  const shares = (values: number[]) => values.map((value) => (value - least) / (most - least || 1));
  const shown = (exact: string | null, sign: string, bound: string | null) =>
    oneLine(exact ?? (bound === null ? '?' : `${sign} ${bound}`));

  function describe({
    exists,
    nulls,
    rows,
    min,
    max,
    lowerBound,
    upperBound,
  }: ColumnPoint): string {
    if (!exists) return 'no such column';
    const empty = `${nulls === null ? '?' : count(nulls)} null`;
    if (rows === 0 || (rows !== null && rows === nulls)) return empty;
    return `${empty} · min ${shown(min, '≥', lowerBound)} · max ${shown(max, '≤', upperBound)}`;
  }

  function alarm({ version }: ColumnPoint) {
    const own = flags.filter((flag) => flag.version === version);
    return alarmOf([...own.filter((flag) => flag.column !== null), ...own]);
  }
</script>

<VersionPlot
  {history}
  {points}
  {axis}
  {alarm}
  {describe}
  label="{column.name} over time"
  legend={{ bars: 'Nulls', line: axis && 'Minimum and maximum' }}
  bar={({ exists, nulls }) => (exists ? nulls : 0)}
  isCut={traced.coverage.start === 'since'}
>
  {#snippet children(scales)}
    {#if axis}
      {const { x, y, slot } = $derived(scales)}
      {const tops = $derived(shares(highs))}
      {#each shares(lows) as low, index (index)}
        {const depth = $derived(y(low) - y(tops[index] ?? NaN))}
        {#if depth > 0}
          <rect x={x(index) - slot / 2} y={y(low) - depth} width={slot} height={depth} />
        {/if}
      {/each}
      <path d={stepPath(shares(lows), scales)} />
      <path class="maximum" d={stepPath(tops, scales)} />
    {/if}
  {/snippet}
</VersionPlot>

<style>
  rect {
    fill: var(--hover);
    stroke: none;
    shape-rendering: crispEdges;
  }
  .maximum {
    stroke-width: 1.75;
  }
</style>

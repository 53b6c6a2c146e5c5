<!-- @component A bar for each version, which selects its commit. Its children draw over the bars. -->
<script lang="ts" generics="Point extends PlotPoint">
  import type { Snippet } from 'svelte';
  import { getSession } from '../../state/session.svelte';
  import { oneLine } from '../../text/names';
  import { clamp, compactCount } from '../../text/numbers';
  import { axisEnds, exactTime } from '../../text/time';
  import { isPointOf } from './entries';
  import type { HistoryState } from './history.svelte';
  import type { Alarm, PlotPoint, Scales } from './plot';

  interface Props {
    history: HistoryState;
    label: string;
    points: Point[];
    /** The height of a point's bar. Null if it is unknown. */
    bar: (point: Point) => number | null;
    alarm: (point: Point) => Alarm | undefined;
    describe: (point: Point) => string;
    legend: { bars: string; line?: string | undefined };
    /** The ends of the lines' axis, on the right. */
    axis?: { top: string; bottom?: string } | undefined;
    isCut?: boolean | undefined;
    children?: Snippet<[Scales]>;
  }

  const { history, label, points, bar, alarm, describe, legend, axis, isCut, children }: Props =
    $props();

  const [LEFT, TOP, BOTTOM] = [52, 18, 18];
  /** Of the chart's type, in pixels. */
  const CHARACTER = 6;
  const session = getSession();
  let width = $state(0);
  let height = $state(0);
  let hovered = $state(-1);

  const { focused } = $derived(history);
  const active = $derived(focused ? points.findIndex((point) => isPointOf(focused, point)) : -1);
  const described = $derived(points[hovered] ?? points[active]);
  const alarms = $derived(points.map(alarm));
  const most = $derived(points.reduce((top, point) => Math.max(top, bar(point) ?? 0), 0));
  const axisLength = $derived(Math.max(axis?.top.length ?? 0, axis?.bottom?.length ?? 0));
  const right = $derived(width - Math.max(66, axisLength * CHARACTER + 16));
  const slot = $derived(Math.max(0, right - LEFT) / points.length);
  const barWidth = $derived(Math.min(40, slot * 0.74));
  const base = $derived(Math.max(TOP, height - BOTTOM));

  const [start, end] = $derived(
    axisEnds(points[0]?.timestamp ?? '', points.at(-1)?.timestamp ?? ''),
  );

  const x = (index: number) => LEFT + (index + 0.5) * slot;
  const y = (share: number) => base - share * (base - TOP);

  /** Where labels would overlap, the newer one is drawn. */
  const labelled = $derived.by(() => {
    let edge = Infinity;
    return [...alarms.keys()].reverse().filter((index) => {
      const half = ((alarms[index]?.label.length ?? 0) * CHARACTER) / 2;
      if (half === 0 || x(index) + half > edge) return false;
      edge = x(index) - half;
      return true;
    });
  });

  function choose(index: number): void {
    const point = points[index];
    if (point) history.selectPoint(point);
  }

  function indexAt({ clientX, currentTarget }: MouseEvent & { currentTarget: Element }): number {
    const offset = clientX - currentTarget.getBoundingClientRect().left - LEFT;
    return clamp(Math.floor(offset / slot), 0, points.length - 1);
  }

  function onkeydown(event: KeyboardEvent): void {
    const from = active < 0 ? points.length : active;
    const targets: Record<string, number> = {
      ArrowLeft: from - 1,
      ArrowRight: from + 1,
      Home: 0,
      End: points.length - 1,
      PageUp: alarms.findIndex((one, index) => one && index > from),
      PageDown: alarms.findLastIndex((one, index) => one && index < from),
    };
    const target = targets[event.key];
    if (target === undefined) return;
    event.preventDefault();
    choose(target);
  }
</script>

<div class="legend row small muted">
  <span class={['keys row', { optional: described }]}>
    <span class="key bars"></span>{legend.bars}
    {#if legend.line}<span class="key line"></span>{legend.line}{/if}
  </span>
  {#if described}
    <span class="grow truncate number">
      <strong>{oneLine(described.operation)}</strong>
      · {session.name(described.version)} · {describe(described)} · {exactTime(described.timestamp)}
    </span>
  {/if}
</div>
<div
  class="plot"
  role="slider"
  tabindex="0"
  aria-label={label}
  aria-valuemin={0}
  aria-valuemax={points.length - 1}
  aria-valuenow={Math.max(0, active)}
  aria-valuetext={described && `${session.name(described.version)}: ${describe(described)}`}
  bind:clientWidth={width}
  bind:clientHeight={height}
  onmousemove={(event) => (hovered = indexAt(event))}
  onmouseleave={() => (hovered = -1)}
  onclick={(event) => choose(indexAt(event))}
  {onkeydown}
>
  <svg {width} {height} aria-hidden="true">
    {#each [0, 0.5, 1] as share (share)}
      <path class="rule" d="M{LEFT} {Math.round(y(share)) + 0.5}H{right}" />
    {/each}
    {#if most > 0}<text x={LEFT - 8} y={TOP + 4} text-anchor="end">{compactCount(most)}</text>{/if}
    <text x={LEFT - 8} y={base + 3} text-anchor="end">0</text>
    <text x={right + 8} y={TOP + 4}>{axis?.top}</text>
    <text x={right + 8} y={base + 3}>{axis?.bottom}</text>
    {#each points as point, index (index)}
      {const own = $derived(alarms[index])}
      {const value = $derived(bar(point))}
      {const top = $derived(value ? Math.min(base - 1, y(value / most)) : base)}
      <g class={{ marked: own ?? index === active }} data-tone={own?.tone ?? 'accent'}>
        {#if own ?? (index === active || index === hovered)}
          <rect
            class="column"
            x={x(index) - Math.max(4, barWidth + 4) / 2}
            y={TOP}
            width={Math.max(4, barWidth + 4)}
            height={base - TOP}
            rx="2"
          />
        {/if}
        {#if value === null}
          {#if slot > CHARACTER}<text x={x(index)} y={base - 3} text-anchor="middle">?</text>{/if}
        {:else}
          <rect
            class="bar"
            x={x(index) - barWidth / 2}
            y={top}
            width={barWidth}
            height={base - top}
            rx="1.5"
          />
        {/if}
        {#if labelled.includes(index)}<text class="alarm" x={x(index)} y={TOP - 5}>
            {own?.label}
          </text>{/if}
      </g>
    {/each}
    <g class="drawn">{@render children?.({ x, y, slot })}</g>
    <text x={LEFT} y={base + 13}>
      {start}{isCut ? ' (older commits are not charted)' : ''}
    </text>
    <text x={right} y={base + 13} text-anchor="end">{end}</text>
  </svg>
</div>

<style>
  .legend {
    flex: none;
    height: 29px;
    padding: 5px 16px 0 var(--legend-start);
    white-space: nowrap;
  }
  .keys {
    gap: 5px;
  }
  /* The figures need the room: one that is cut short reads as another. */
  @media (width < 1000px) {
    .optional {
      display: none;
    }
  }
  strong {
    color: var(--text);
  }
  .key {
    flex: none;
    border-radius: 2px;
  }
  .bars {
    width: 8px;
    height: 8px;
    background: var(--accent);
    opacity: 0.45;
  }
  .line {
    width: 12px;
    height: 2px;
    margin-left: 8px;
    background: var(--muted);
  }
  .plot {
    position: relative;
    flex: 1;
    cursor: pointer;
    outline-offset: -2px;
    user-select: none;
  }
  svg {
    position: absolute;
  }
  text {
    fill: var(--faint);
    font-size: 10px;
  }
  .rule {
    stroke: var(--border-soft);
  }
  .column {
    fill: var(--tint);
  }
  .bar {
    fill: var(--tone);
    opacity: 0.32;
  }
  .marked .bar {
    opacity: 0.95;
  }
  .marked[data-tone='warning'] .bar {
    fill: light-dark(#d9940f, #e6b450);
  }
  .alarm {
    fill: var(--tone);
    font-weight: 600;
    text-anchor: middle;
  }
  .drawn {
    fill: none;
    stroke: var(--muted);
    stroke-width: 1.25;
    stroke-linejoin: round;
  }
</style>

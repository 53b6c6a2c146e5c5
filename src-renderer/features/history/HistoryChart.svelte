<script lang="ts">
  import { bytes, count } from '../../../src-main/contract/text';
  import { getSession } from '../../state/session.svelte';
  import { oneLine } from '../../text/names';
  import { clamp, compactCount } from '../../text/numbers';
  import { exactTime, shortDate } from '../../text/time';
  import Loadable from '../../ui/Loadable.svelte';
  import { isPointOf } from './entries';
  import type { HistoryState } from './history.svelte';

  const { history }: { history: HistoryState } = $props();

  const [LEFT, RIGHT, TOP, BOTTOM] = [52, 66, 18, 18];
  const MAX_LABELS = 5;
  const session = getSession();
  let width = $state(0);
  let height = $state(0);
  let hovered = $state(-1);

  const { points, outliers, focused } = $derived(history);
  const active = $derived(focused ? points.findIndex((point) => isPointOf(focused, point)) : -1);
  const described = $derived(points[hovered] ?? points[active]);
  const mostRows = $derived(Math.max(0, ...points.map(({ rows }) => rows ?? 0)));
  const mostBytes = $derived(Math.max(0, ...points.map((point) => point.bytes)));
  const labelled = $derived(
    outliers.flatMap((outlier, index) => (outlier ? [index] : [])).slice(-MAX_LABELS),
  );
  const slot = $derived(Math.max(0, width - LEFT - RIGHT) / points.length);
  const barWidth = $derived(Math.min(40, slot * 0.74));
  const base = $derived(Math.max(TOP, height - BOTTOM));

  const x = (index: number) => LEFT + (index + 0.5) * slot;
  const y = (value: number, most: number) => base - (value / (most || 1)) * (base - TOP);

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
      PageUp: outliers.findIndex((outlier, index) => outlier && index > from),
      PageDown: outliers.findLastIndex((outlier, index) => outlier && index < from),
    };
    const target = targets[event.key];
    if (target === undefined) return;
    event.preventDefault();
    choose(target);
  }
</script>

{#if points.length > 1 || !history.timeline.value}
  <figure class="fill ruled">
    <Loadable task={history.timeline} label="Charting the history">
      {#snippet failed(error)}<p class="padded muted wrap">
          The chart is not available. {error.message}
        </p>{/snippet}
      <figcaption class="row small muted">
        {#if mostRows > 0}<span class="key rows"></span>Rows{/if}
        <span class="key size"></span>Size
        {#if described}
          <span class="grow truncate number">
            <strong>{oneLine(described.operation)}</strong>
            · {session.name(described.version)} · {count(described.rows)} rows · {bytes(
              described.bytes,
            )} · {exactTime(described.timestamp)}
          </span>
        {/if}
      </figcaption>
      <div
        class="plot"
        role="slider"
        tabindex="0"
        aria-label="Rows and size over time"
        aria-valuemin={0}
        aria-valuemax={points.length - 1}
        aria-valuenow={Math.max(0, active)}
        aria-valuetext={described && session.name(described.version)}
        bind:clientWidth={width}
        bind:clientHeight={height}
        onmousemove={(event) => (hovered = indexAt(event))}
        onmouseleave={() => (hovered = -1)}
        onclick={(event) => choose(indexAt(event))}
        {onkeydown}
      >
        <svg {width} {height} aria-hidden="true">
          {#each [0, 0.5, 1] as share (share)}
            <path class="rule" d="M{LEFT} {Math.round(y(share, 1)) + 0.5}H{width - RIGHT}" />
          {/each}
          {#if mostRows > 0}<text x={LEFT - 8} y={TOP + 4} text-anchor="end">
              {compactCount(mostRows)}
            </text>{/if}
          <text x={LEFT - 8} y={base + 3} text-anchor="end">0</text>
          <text x={width - RIGHT + 8} y={TOP + 4}>{bytes(mostBytes)}</text>
          {#each points as point, index (index)}
            {const outlier = $derived(outliers[index])}
            {const top = $derived(y(point.rows ?? 0, mostRows))}
            <g
              class={{ outlier, active: index === active }}
              data-tone={outlier ? (outlier.isLoss ? 'danger' : 'warning') : 'accent'}
            >
              {#if outlier || index === active || index === hovered}
                <rect
                  class="column"
                  x={x(index) - Math.max(4, barWidth + 4) / 2}
                  y={TOP}
                  width={Math.max(4, barWidth + 4)}
                  height={base - TOP}
                  rx="2"
                />
              {/if}
              <rect
                class="bar"
                x={x(index) - barWidth / 2}
                y={top}
                width={barWidth}
                height={base - top}
                rx="1.5"
              />
              {#if labelled.includes(index)}<text class="alarm" x={x(index)} y={TOP - 4}>
                  {outlier?.label}
                </text>{/if}
            </g>
          {/each}
          <polyline
            points={points
              .map((point, index) => `${x(index)},${y(point.bytes, mostBytes)}`)
              .join(' ')}
          />
          <text x={LEFT} y={base + 13}>
            {shortDate(points[0]?.timestamp ?? '')}{history.timeline.value?.hasMore
              ? ' (older commits are not charted)'
              : ''}
          </text>
          <text x={width - RIGHT} y={base + 13} text-anchor="end">
            {shortDate(points.at(-1)?.timestamp ?? '')}
          </text>
        </svg>
      </div>
    </Loadable>
  </figure>
{/if}

<style>
  figure {
    flex: 0 0 clamp(96px, 17vh, 150px);
  }
  figcaption {
    gap: 5px;
    padding: 7px 16px 2px;
  }
  strong {
    color: var(--text);
  }
  @media (height < 620px) {
    figure {
      flex-basis: 68px;
      padding-top: 2px;
    }
    figcaption {
      display: none;
    }
  }
  .key {
    flex: none;
    border-radius: 2px;
  }
  .rows {
    width: 8px;
    height: 8px;
    background: var(--accent);
    opacity: 0.45;
  }
  .size {
    width: 12px;
    height: 2px;
    background: var(--muted);
  }
  .rows + .size {
    margin-left: 8px;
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
  .outlier .bar,
  .active .bar {
    opacity: 0.95;
  }
  .alarm {
    fill: var(--tone);
    font-weight: 600;
    text-anchor: middle;
  }
  polyline {
    fill: none;
    stroke: var(--muted);
    stroke-width: 1.25;
    stroke-linejoin: round;
  }
</style>

<!-- @component The writers' lanes above the partitions' heat map, on one axis of time. -->
<script lang="ts">
  import { partitionName, raceOutcome } from '../../../src-main/contract/conflict-text';
  import type { WriterTally } from '../../../src-main/contract/conflicts';
  import { count, plural } from '../../../src-main/contract/text';
  import { oneLine } from '../../text/names';
  import HeatCells from './HeatCells.svelte';
  import TrailLegend from './TrailLegend.svelte';
  import TrailOverview from './TrailOverview.svelte';
  import WriterLanes from './WriterLanes.svelte';
  import { commitTitle, partitionValues, tickTime, versionText } from './labels';
  import { CommitAxis, heatRows, lanesOf, type ChartColumn } from './trail';
  import type { TrailState } from './trail.svelte';

  const { trail, writers }: { trail: TrailState; writers: WriterTally[] } = $props();

  const [HEAT_ROW, TICK_SPACING, ROOM_PER_COMMIT] = [24, 104, 11];
  const PARTITION_LETTERS = 18;
  let width = $state(0);
  const { commits, range, index, selected } = $derived(trail);
  const { lanes, laneOf } = $derived(lanesOf(writers));
  const laneHeight = $derived(lanes.length > 12 ? 21 : lanes.length > 6 ? 32 : 62);
  const axis = $derived(new CommitAxis(commits, range, width));
  const heat = $derived(heatRows(commits, axis));
  /** Long field names would leave every partition looking the same. */
  const isTerse = $derived(heat.rows.some(({ name }) => name.length > PARTITION_LETTERS));
  const ticks = $derived(
    axis.ticks(TICK_SPACING).filter(({ x }) => x < width - TICK_SPACING * 0.7),
  );
  const span = $derived(
    Date.parse(commits[range.to - 1]?.timestamp ?? '') -
      Date.parse(commits[range.from]?.timestamp ?? ''),
  );
  /** From the selected commit's read to its landing. */
  const band = $derived.by(() => {
    if (!selected || index < range.from || index >= range.to) return null;
    const x = axis.x(index - selected.passed - 1);
    return { x, width: Math.max(2, axis.x(index) - x) };
  });

  function pick({ from, to }: ChartColumn): void {
    if (axis.isDetailed) trail.select(from);
    else trail.show((from + to) / 2, width / ROOM_PER_COMMIT);
  }

  const KEYS: Record<string, () => void> = {
    ArrowLeft: () => trail.step(-1),
    ArrowRight: () => trail.step(1),
    Home: () => trail.select(0),
    End: () => trail.select(commits.length - 1),
    '+': () => trail.zoom(0.5),
    '-': () => trail.zoom(2),
  };

  function onkeydown(event: KeyboardEvent): void {
    const action = event.ctrlKey || event.metaKey ? undefined : KEYS[event.key];
    if (action) event.preventDefault();
    action?.();
  }
</script>

{#snippet backdrop(rows: number, height: number)}
  {#each { length: rows }, row (row)}
    <line x2={width} y1={(row + 1) * height - 0.5} y2={(row + 1) * height - 0.5} />
  {/each}
  {#each ticks as { from } (from)}<line
      x1={axis.x(from)}
      x2={axis.x(from)}
      y2={rows * height}
    />{/each}
  {#if band}<rect class="band" {...band} height={rows * height} />{/if}
{/snippet}

<div
  class="chart"
  role="slider"
  tabindex="0"
  aria-label="Races over time"
  aria-valuemin={0}
  aria-valuemax={commits.length - 1}
  aria-valuenow={Math.max(0, index)}
  aria-valuetext={selected && `${selected.id}, ${commitTitle(selected)}: ${raceOutcome(selected)}`}
  {onkeydown}
>
  {#if range.to - range.from < commits.length}
    <span class="muted overview">All {plural(commits.length, 'commit')}</span>
    <div class="overview"><TrailOverview {trail} {width} /></div>
  {/if}
  <h3>Writers</h3>
  <div class="ticks ruled" bind:clientWidth={width}>
    {#each ticks as { from } (from)}
      <span style:left="{axis.x(from)}px">
        <b>{tickTime(commits[from]?.timestamp ?? '', span)}</b>
        {versionText(commits[from]?.version ?? null)}
      </span>
    {/each}
  </div>
  <ul class={['names', { roomy: laneHeight > 32 }]} style:--row="{laneHeight}px">
    {#each lanes as { name, note }, lane (lane)}
      <li class="row" title={name}>
        <span class="truncate">{oneLine(name)}</span><small class="muted">{note}</small>
      </li>
    {/each}
  </ul>
  <svg {width} height={lanes.length * laneHeight}>
    {@render backdrop(lanes.length, laneHeight)}
    <WriterLanes {trail} {axis} {lanes} {laneOf} height={laneHeight} onpick={pick} />
  </svg>
  <div class="under"><TrailLegend isDetailed={axis.isDetailed} /></div>
  <h3 class="second">Partitions</h3>
  <span class="muted second key small ruled">
    <i class="written"></i> Written <i class="contested"></i> Contested
    {#if heat.others > 0}· {plural(heat.others, 'quieter partition')} not drawn{/if}
  </span>
  <ul class="names" style:--row="{HEAT_ROW}px">
    {#each heat.rows as { name, hot } (name)}
      <li class="row" title={partitionName(name)}>
        <span class="mono truncate">
          {oneLine(partitionName(isTerse ? partitionValues(name) : name))}
        </span>
        {#if hot > 0}<small class="hot">{count(hot)}</small>{/if}
      </li>
    {/each}
  </ul>
  <svg {width} height={heat.rows.length * HEAT_ROW}>
    {@render backdrop(heat.rows.length, HEAT_ROW)}
    <HeatCells
      rows={heat.rows.map(({ cells }) => cells)}
      height={HEAT_ROW}
      hotTone="danger"
      describe={({ commits: own, hot }) => `${plural(own, 'commit')}, ${count(hot)} contested`}
      onpick={pick}
    />
  </svg>
</div>

<style>
  .chart {
    display: grid;
    grid-template-columns: clamp(104px, 19%, 190px) minmax(0, 1fr);
    align-items: end;
    column-gap: 12px;
    border-radius: var(--radius);
    outline-offset: 6px;
    user-select: none;
  }
  svg {
    display: block;
    overflow: visible;
  }
  line {
    stroke: var(--border-soft);
  }
  .band {
    fill: var(--accent-soft);
    opacity: 0.7;
  }
  .overview {
    align-self: center;
    margin-bottom: 10px;
  }
  h3 {
    padding-bottom: 4px;
  }
  .ticks {
    position: relative;
    height: 32px;
    overflow: hidden;
  }
  .ticks span {
    position: absolute;
    bottom: 0;
    padding: 0 0 2px 4px;
    border-left: 1px solid var(--border-strong);
    color: var(--faint);
    font-size: 10.5px;
    line-height: 1.3;
    white-space: nowrap;
  }
  .ticks b {
    display: block;
    color: var(--muted);
    font-weight: 500;
  }
  .names li {
    justify-content: space-between;
    gap: 0 6px;
    height: var(--row);
  }
  .roomy li {
    flex-direction: column;
    align-items: stretch;
    justify-content: center;
  }
  small {
    flex: none;
    font-size: 10.5px;
  }
  .hot {
    color: var(--danger);
    font-weight: 600;
  }
  .under {
    grid-column: 2;
    padding-top: 6px;
  }
  .second {
    padding: 16px 0 5px;
  }
  i {
    display: inline-block;
    width: 10px;
    height: 10px;
    border-radius: 2px;
    vertical-align: -1px;
  }
  .written {
    background: var(--muted);
    opacity: 0.3;
  }
  .contested {
    margin-left: 10px;
    background: var(--danger);
  }
</style>

<!-- @component A lane for each writer. An arc runs from the version that a commit read to where it landed. -->
<script lang="ts">
  import { raceOutcome } from '../../../src-main/contract/conflict-text';
  import type { TrailCommit } from '../../../src-main/contract/conflicts';
  import { count, plural } from '../../../src-main/contract/text';
  import HeatCells from './HeatCells.svelte';
  import { commitTitle, versionText } from './labels';
  import { laneCells, type CommitAxis, type ChartColumn, type Lane } from './trail';
  import type { TrailState } from './trail.svelte';

  interface Props {
    trail: TrailState;
    axis: CommitAxis;
    lanes: Lane[];
    laneOf: (commit: TrailCommit) => number;
    height: number;
    onpick: (column: ChartColumn) => void;
  }

  const { trail, axis, lanes, laneOf, height, onpick }: Props = $props();

  const { commits, index: chosen, selected } = $derived(trail);
  const radius = $derived(Math.min(height > 30 ? 5.5 : 4, (axis.columns[1]?.width ?? 20) * 0.42));
  const baseline = (lane: number) => (lane + 1) * height - (height > 30 ? 13 : 7);
  const isRival = (index: number, { id }: TrailCommit) =>
    selected !== undefined &&
    (selected.passed > 0
      ? index < chosen && index >= chosen - selected.passed
      : id === selected.mayHaveLostTo);

  function toneOf({ passed, contested, mayHaveLostTo }: TrailCommit): string {
    if (passed > 0) return contested.length > 0 ? 'warning' : 'accent';
    return mayHaveLostTo === null ? 'neutral' : 'danger';
  }

  function arc(from: number, to: number, y: number, isRace: boolean): string {
    const rise = Math.min(isRace ? height * 0.72 : height * 0.26, 6 + (to - from) * 0.5);
    return `M${from},${y} C${from},${y - rise} ${to},${y - rise} ${to},${y}`;
  }
</script>

{#if axis.isDetailed}
  {#each axis.columns as column (column.from)}
    {const index = $derived(column.from)}
    {const commit = $derived(commits[index] as TrailCommit)}
    {const x = $derived(axis.x(index))}
    {const y = $derived(baseline(laneOf(commit)))}
    {const readX = $derived(axis.x(index - commit.passed - 1))}
    <g
      class={['commit', commit.evidence, { race: commit.passed > 0, chosen: index === chosen }]}
      data-tone={toneOf(commit)}
      data-version={commit.id}
      role="presentation"
      onclick={() => onpick(column)}
    >
      <title>{versionText(commit.version)} {commitTitle(commit)}: {raceOutcome(commit)}</title>
      {#if commit.passed === 0 && commit.mayHaveLostTo !== null}
        {const winner = $derived(
          commits.findLastIndex(({ id }, at) => at < index && id === commit.mayHaveLostTo),
        )}
        {const lostX = $derived(axis.x(winner))}
        <path class="lost" d="{arc(axis.x(winner - 1), lostX, y, true)} H{x}" />
        <path class="cross" d="M{lostX - 3.5},{y - 3.5} l7,7 m0,-7 l-7,7" />
      {:else if commit.readVersion !== null}
        <path class="arc" d={arc(readX, x, y, commit.passed > 0)} />
        {#if commit.passed > 0}<circle class="read" cx={readX} cy={y} r="2" />{/if}
      {/if}
      {#if index === chosen}<circle class="halo" cx={x} cy={y} r={radius + 5} />{/if}
      {#if isRival(index, commit)}<circle class="rival" cx={x} cy={y} r={radius + 3.5} />{/if}
      <circle class="dot" cx={x} cy={y} r={radius} />
      <circle class="target" cx={x} cy={y} r={radius + 5} />
    </g>
  {/each}
{:else}
  {const cells = $derived(laneCells(commits, axis, laneOf))}
  <HeatCells
    rows={lanes.map((_, lane) => cells.get(lane) ?? [])}
    {height}
    hotTone="accent"
    describe={({ commits: own, hot }) => `${plural(own, 'commit')}, of which ${count(hot)} raced`}
    {onpick}
  />
{/if}

<style>
  .commit {
    cursor: pointer;
  }
  path {
    fill: none;
    stroke: var(--tone);
    stroke-linecap: round;
  }
  .arc {
    opacity: 0.45;
  }
  .race .arc {
    stroke-width: 1.75;
    opacity: 1;
  }
  .inferred .arc,
  .lost {
    stroke-dasharray: 3 3.5;
  }
  .lost {
    stroke-width: 1.25;
  }
  .cross {
    stroke-width: 2;
  }
  .chosen .arc {
    stroke-width: 3;
  }
  .read {
    fill: var(--tone);
  }
  .dot {
    fill: var(--tone);
    stroke: var(--surface);
    stroke-width: 1.5;
  }
  .unrecorded .dot {
    fill: var(--surface);
    stroke: var(--tone);
  }
  .halo {
    fill: var(--tint);
    stroke: var(--tone);
    stroke-width: 1.5;
  }
  .rival {
    fill: none;
    stroke: var(--text);
    stroke-width: 1.25;
  }
  .target {
    fill: transparent;
  }
  .target:hover {
    fill: var(--pressed);
  }
</style>

<!-- @component The table over time: its rows and size, one column, or the rows that match a filter. -->
<script lang="ts">
  import type { ErrorData } from '../../../src-main/contract/errors';
  import type { Totals } from '../../../src-main/contract/tables';
  import { bytes, plural } from '../../../src-main/contract/text';
  import { query } from '../../calls/query.svelte';
  import { getSession } from '../../state/session.svelte';
  import { zoneOf } from '../../state/time-zone';
  import { oneLine } from '../../text/names';
  import Loadable from '../../ui/Loadable.svelte';
  import { watch } from '../../ui/watch.svelte';
  import CoverageNotes from '../table/CoverageNotes.svelte';
  import { sizesWithDeleteFiles } from '../table/formats';
  import BisectVerdict from './BisectVerdict.svelte';
  import ColumnChart from './ColumnChart.svelte';
  import type { HistoryState } from './history.svelte';
  import { alarmOf, leafNames } from './plot';
  import VersionPlot from './VersionPlot.svelte';

  const { history }: { history: HistoryState } = $props();

  const session = getSession();
  const { flags } = $derived(history);
  const { timeline } = $derived(flags);
  const { charted } = $derived(session);
  const column = $derived(charted && 'column' in charted ? charted.column : undefined);
  const where = $derived(charted && 'where' in charted ? charted.where : undefined);
  const names = $derived(leafNames(session.latest.value?.columns ?? []));

  const traced = query('trace.column', () =>
    column !== undefined && flags.span ? { ...flags.span, column } : null,
  );
  const bisection = query('trace.bisect', () =>
    where === undefined ? null : { ...session.lineage, ...zoneOf(session.address), where },
  );
  const { coverage } = $derived(
    (where === undefined ? (column === undefined ? flags.task : traced) : bisection).value ?? {
      coverage: undefined,
    },
  );
  const hasChart = $derived(charted !== null || (timeline.value?.points.length ?? 2) > 1);

  // The last filter's answer must not stand under a new one.
  $effect.pre(() => {
    if (where !== undefined) bisection.value = undefined;
  });
  // Without a key, the culprit's updates would be listed as new rows.
  $effect(() => {
    if (where !== undefined) session.tryKey();
  });
  // A refresh that finds the same commit leaves the selection alone, and asking again does not.
  const culprit = $derived(bisection.value?.version ?? null);
  watch(
    () => culprit !== null && { culprit, charted },
    (found) => {
      if (found) session.sought = found.culprit;
    },
  );

  const addsDeleteFiles = $derived(
    sizesWithDeleteFiles.some((format) => format === session.latest.value?.format),
  );

  function describe({ rows, bytes: size }: Pick<Totals, 'rows' | 'bytes'>): string {
    if (rows !== null) return `${plural(rows, 'row')} · ${bytes(size)}`;
    // Delete files are why such a table's rows are not counted.
    return addsDeleteFiles ? `${bytes(size)} with delete files` : bytes(size);
  }

  function choose(value: string): void {
    if (session.diffFilter === where) session.diffFilter = '';
    session.charted = value === 'size' ? null : { column: value.slice(1) };
  }
</script>

{#snippet failed(error: ErrorData)}
  <p class="failure muted wrap">The chart is not available. {error.message}</p>
{/snippet}

{#if hasChart}
  <figure class="ruled">
    <div class="chart fill">
      <select
        class="field small"
        aria-label="What to chart"
        bind:value={
          () => (where === undefined ? (column === undefined ? 'size' : `.${column}`) : 'matches'),
          choose
        }
      >
        <option value="size">Rows and size</option>
        {#if where !== undefined}<option value="matches">Matching rows</option>{/if}
        <optgroup label="A column">
          {#each names as name, index (index)}<option value=".{name}">
              {oneLine(name)}
            </option>{/each}
        </optgroup>
      </select>
      {#if where !== undefined}
        <Loadable task={bisection} label="Counting the rows that match" {failed}>
          {#snippet children({ counts, version })}
            <VersionPlot
              {history}
              label="Matching rows over time"
              points={counts}
              legend={{ bars: 'Rows that match' }}
              bar={({ rows }) => rows}
              alarm={(point) =>
                point.version === version ? { label: 'It began here', tone: 'danger' } : undefined}
              describe={({ rows }) => (rows === null ? 'files are gone' : plural(rows, 'row'))}
            />
          {/snippet}
        </Loadable>
      {:else if column !== undefined}
        <Loadable task={traced} label="Reading statistics" {failed}>
          {#snippet children(value)}<ColumnChart {history} traced={value} />{/snippet}
        </Loadable>
      {:else}
        <Loadable task={timeline} label="Charting the history" {failed}>
          {#snippet children({ points, hasMore })}
            {const most = $derived(Math.max(0, ...points.map((point) => point.bytes)))}
            <VersionPlot
              {history}
              {points}
              label="Rows and size over time"
              legend={{ bars: 'Rows', line: 'Size' }}
              axis={{ top: bytes(most) }}
              isCut={hasMore}
              bar={({ rows }) => rows}
              alarm={({ version, category }) =>
                category === 'restore' ? undefined : alarmOf(flags.at(version))}
              {describe}
            >
              {#snippet children({ x, y })}
                <polyline
                  points={points
                    .map((point, index) => `${x(index)},${y(point.bytes / (most || 1))}`)
                    .join(' ')}
                />
              {/snippet}
            </VersionPlot>
          {/snippet}
        </Loadable>
      {/if}
    </div>
    {#if where !== undefined}
      <div class="verdict">
        {#if bisection.value}<BisectVerdict bisection={bisection.value} {where} />{/if}
      </div>
    {/if}
    <CoverageNotes {coverage} />
    {#if flags.awaitsRequest}
      <p class="remark small muted">
        <button type="button" class="link" onclick={() => (flags.isRequested = true)}>
          Flag unusual commits
        </button>
        by reading the statistics of every file.
      </p>
    {:else if flags.task.error}
      <p class="remark small muted wrap">No commit could be flagged. {flags.task.error.message}</p>
    {/if}
  </figure>
{/if}

<style>
  .chart {
    height: clamp(104px, 18vh, 156px);
    --legend-start: 158px;
  }
  @media (height < 620px) {
    .chart {
      height: 84px;
    }
  }
  select {
    position: absolute;
    top: 6px;
    left: 10px;
    z-index: 6;
    width: 136px;
    height: 22px;
    padding: 0 4px;
    font-size: 11px;
    text-overflow: ellipsis;
  }
  .failure {
    padding: 9px 16px 0 var(--legend-start);
  }
  /* The list below keeps its height, and so its selection in view, when the answer comes. */
  .verdict {
    min-height: 28px;
  }
  .remark {
    padding: 4px 16px;
  }
  .link {
    text-decoration: underline;
  }
</style>

<script lang="ts">
  import { UNNAMED_WRITER } from '../../../src-main/contract/conflict-text';
  import type { CommitFilter, LakeCommit } from '../../../src-main/contract/lake';
  import { jobOf } from '../../../src-main/contract/lake-text';
  import type { TableEntry } from '../../../src-main/contract/tables';
  import { count, listed, plural } from '../../../src-main/contract/text';
  import { arraySource } from '../../calls/paged.svelte';
  import { query } from '../../calls/query.svelte';
  import { tableKeyOf } from '../../state/row-key.svelte';
  import { workspace } from '../../state/workspace.svelte';
  import { oneLine, qualifiedName, shortVersion } from '../../text/names';
  import { exactTime } from '../../text/time';
  import Badge from '../../ui/Badge.svelte';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Field from '../../ui/Field.svelte';
  import { Clock, History, ListFilter, RotateCcw, Undo2, X } from '../../ui/icons';
  import Loadable from '../../ui/Loadable.svelte';
  import Popover from '../../ui/Popover.svelte';
  import type { MenuEntry } from '../../ui/types';
  import VirtualList from '../../ui/virtual/VirtualList.svelte';
  import FlowText from '../diff/FlowText.svelte';
  import CategoryIcon from '../history/CategoryIcon.svelte';
  import type { LakeReview } from './review.svelte';
  import { fromField, justBefore, toField } from './times';

  const { review }: { review: LakeReview } = $props();

  const PAGE = 500;
  const MOST_NAMED = 12;
  const id = $props.id();
  const filter = $derived(workspace.lakeFilter);
  let limit = $state(PAGE);
  let moment = $state('');
  let picked = $state.raw<LakeCommit>();

  const timeline = query('lake.timeline', () => ({ ...review.scope, filter, limit }));
  const tables = $derived(timeline.value?.tables ?? []);
  const commits = $derived(timeline.value?.commits ?? []);
  const active = $derived(picked ? commits.indexOf(picked) : -1);
  const touched = $derived(tables.filter((table) => table.commits > 0));
  const doubts = $derived([
    ...(timeline.value?.problems ?? []).map(({ message }) => message),
    ...tables.flatMap((table) => {
      const reason =
        table.error?.message ?? (table.truncated && 'Older history has been cleaned up.');
      return reason ? `${qualifiedName(table)}: ${reason}` : [];
    }),
  ]);
  const isFiltered = $derived(Object.values(filter).some(Boolean));

  function update(change: CommitFilter): void {
    workspace.lakeFilter = { ...filter, ...change };
    limit = PAGE;
  }

  /** Each table's rows are told apart by the key that its own views use. */
  async function revert(): Promise<void> {
    const { writer, since, until } = filter;
    const keysOf = async (table: TableEntry) => {
      const key = tableKeyOf(table.address);
      await key.load();
      return (key.stated.key ?? []).map((column) => ({ table: qualifiedName(table), column }));
    };
    const keys = (await Promise.all(touched.map(keysOf))).flat();
    if (writer && since) review.start({ kind: 'revert', writer, since, until, keys });
  }

  function restoreTo(event: SubmitEvent): void {
    event.preventDefault();
    const to = fromField(moment, 'until');
    if (to) review.start({ kind: 'restore', to });
  }

  function restoreBefore(entry: LakeCommit | undefined): void {
    if (entry) review.start({ kind: 'restore', to: justBefore(entry.commit.timestamp) });
  }

  function open({ table }: LakeCommit): void {
    const address = tables[table]?.address;
    if (address) void workspace.showTable(address, 'history');
  }

  function menu(entry: LakeCommit): MenuEntry[] {
    const writer = jobOf(entry.commit) ?? undefined;
    const { timestamp } = entry.commit;
    return [
      {
        label: 'Restore the lake to just before this…',
        icon: RotateCcw,
        run: () => restoreBefore(entry),
      },
      'separator',
      {
        label: 'Only this writer',
        icon: ListFilter,
        refusal: writer ? undefined : 'The commit names no writer.',
        run: () => update({ writer }),
      },
      { label: 'From here on', run: () => update({ since: timestamp }) },
      { label: 'Up to here', run: () => update({ until: timestamp }) },
      'separator',
      { label: 'Show the table’s history', icon: History, run: () => open(entry) },
    ];
  }
</script>

{#snippet time(label: string, edge: 'since' | 'until')}
  <div class="time row">
    <Field
      {label}
      type="datetime-local"
      step="1"
      max="9999-12-30T00:00"
      value={toField(filter[edge])}
      onenter={(text) => update({ [edge]: fromField(text, edge) })}
    />
  </div>
{/snippet}

<div class="filters toolbar">
  <div class="writer row">
    <Field
      label="Writer"
      placeholder="A job’s name or id"
      list="{id}-writers"
      value={filter.writer ?? ''}
      onenter={(text) => update({ writer: text || undefined })}
    />
  </div>
  <datalist id="{id}-writers">
    {#each timeline.value?.writers ?? [] as writer (writer)}<option value={writer}></option>{/each}
  </datalist>
  {@render time('From', 'since')}
  {@render time('Until', 'until')}
  <Button
    icon={X}
    tip="Clear the filter"
    refusal={isFiltered ? undefined : 'No filter is set.'}
    onclick={() => (workspace.lakeFilter = {})}
  />
</div>
<Loadable task={timeline} label="Reading the histories">
  {#snippet children({ more })}
    <div class="summary toolbar strip">
      <p class="grow" role="status">
        <strong>
          {more ? 'The newest ' : ''}{plural(commits.length, 'commit')} in {count(touched.length)} of
          {plural(tables.length, 'table')}{isFiltered && touched.length > 0 ? ':' : ''}
        </strong>
        {#if isFiltered}
          {listed(touched.slice(0, MOST_NAMED).map((table) => oneLine(qualifiedName(table))))}
          {touched.length > MOST_NAMED ? '…' : ''}
        {/if}
        {#if more}<button type="button" class="link" onclick={() => (limit *= 4)}>
            Show more
          </button>{/if}
      </p>
      <Button
        icon={RotateCcw}
        refusal={active < 0 ? 'Select the first commit that is to be undone.' : undefined}
        onclick={() => restoreBefore(picked)}
      >
        Restore to just before…
      </Button>
      <Popover variant="framed" icon={Clock} tip="Restore the lake to a time">
        {#snippet panel()}
          <form class="padded" onsubmit={restoreTo}>
            <Field
              label="Restore the lake to"
              type="datetime-local"
              step="1"
              max="9999-12-30T00:00"
              required
              bind:value={moment}
            >
              <Button type="submit" variant="primary">Review…</Button>
            </Field>
          </form>
        {/snippet}
      </Popover>
      <Button
        icon={Undo2}
        refusal={filter.writer && filter.since
          ? undefined
          : 'Filter by a writer and a start time first.'}
        onclick={revert}
      >
        Revert this job…
      </Button>
    </div>
    {#if doubts.length > 0}
      <Banner tone="warning">
        <details>
          <summary>Commits may be missing in {plural(doubts.length, 'place')}</summary>
          <ul class="doubts bullets">
            {#each doubts as doubt, index (index)}<li class="wrap">{doubt}</li>{/each}
          </ul>
        </details>
      </Banner>
    {/if}
    {#if commits.length === 0}
      <Empty icon={History} title="No such commits">
        <p>A writer’s whole name must match. Use * for any text, as in nightly-*.</p>
      </Empty>
    {:else}
      <div class="list fill">
        <VirtualList
          label="Commits of the lake"
          source={arraySource(commits, JSON.stringify(filter))}
          height={32}
          {active}
          onselect={(index) => (picked = commits[index])}
          onkey={(key, entry) => key === 'Enter' && open(entry)}
          {menu}
        >
          {#snippet row({ table, commit, undone })}
            {const entry = $derived(tables[table])}
            <time class="when muted nowrap" datetime={commit.timestamp} title={commit.timestamp}>
              {exactTime(commit.timestamp)}
            </time>
            <strong class="table truncate" title={entry && qualifiedName(entry)}>
              {entry ? oneLine(qualifiedName(entry)) : ''}
            </strong>
            <span class="operation row">
              <CategoryIcon {commit} />
              <span class={['truncate', { muted: undone }]}>{oneLine(commit.operation)}</span>
              <span class="version mono muted" title={commit.version}>
                {shortVersion(commit.version ?? '')}
              </span>
              {#if commit.damage}<Badge tone="danger" title={commit.damage.message}>Damaged</Badge>
              {:else if undone}<Badge>Undone</Badge>
              {:else if !commit.inCurrentLineage}<Badge>Not current</Badge>{/if}
            </span>
            <span
              class="by truncate muted"
              title={commit.writerIds?.map(({ label, value }) => `${label}: ${value}`).join('\n')}
            >
              {oneLine(jobOf(commit) ?? UNNAMED_WRITER)}
            </span>
            <span class="flow-cell number"><FlowText flow={commit.rows} noun="rows" named /></span>
          {/snippet}
        </VirtualList>
      </div>
    {/if}
  {/snippet}
</Loadable>

<style>
  .toolbar {
    padding-left: 16px;
  }
  .filters {
    align-items: end;
    padding-block: 8px;
  }
  .writer {
    flex: 1 1 120px;
  }
  .time {
    flex: 0 0 200px;
  }
  .summary p {
    min-width: 180px;
  }
  .doubts {
    max-height: 120px;
    overflow: auto;
  }
  .list {
    container-type: inline-size;
    padding-top: 4px;
  }
  .when {
    flex: 0 0 175px;
    font-variant-numeric: tabular-nums;
  }
  .table {
    flex: 3 1 0;
  }
  .by {
    flex: 2 1 0;
  }
  .operation {
    flex: 3 1 0;
  }
  .flow-cell {
    flex: 0 0 140px;
  }
  @container (width < 760px) {
    .flow-cell,
    .version {
      display: none;
    }
    .table {
      flex-grow: 4;
    }
  }
</style>

<script lang="ts">
  import type { Commit } from '../../../src-main/contract/history';
  import { undoneCommits } from '../../../src-main/contract/undone';
  import type { ItemRange } from '../../calls/page-cache';
  import { getSession } from '../../state/session.svelte';
  import { clock } from '../../ui/clock.svelte';
  import type { MenuEntry } from '../../ui/types';
  import VirtualList from '../../ui/virtual/VirtualList.svelte';
  import { watch } from '../../ui/watch.svelte';
  import { diagnoses } from '../doctor/diagnoses.svelte';
  import { goBackActions, jobAction, versionActions } from '../table/commit-actions';
  import CommitRow from './CommitRow.svelte';
  import GraphCell from './GraphCell.svelte';
  import { entryHeights, timelineEntries, type TimelineEntry } from './entries';
  import type { HistoryState } from './history.svelte';
  import { layOutGraph } from './lanes';

  const { history }: { history: HistoryState } = $props();

  /** Checking a version lists its files, so it waits until scrolling rests. */
  const REST_MS = 200;
  const session = getSession();
  const feed = $derived(history.feed);
  const entries = $derived(timelineEntries(feed.commits, clock.now));
  const heights = $derived(entries.map(({ kind }) => entryHeights[kind]));
  const refs = $derived(session.latest.value?.refs ?? []);
  const selected = $derived(new Set(history.selected.map(({ id }) => id)));
  // Parent links and spans mean nothing across the gaps that a filter leaves.
  const undone = $derived(undoneCommits(feed.isFiltered ? [] : feed.commits));
  const graph = $derived.by(() => {
    const laidOut = feed.isFiltered ? null : layOutGraph(feed.commits, feed.isComplete);
    return laidOut && (laidOut.lanes > 1 || refs.length > 0) ? laidOut : null;
  });
  const focusedId = $derived(history.focused?.id);
  const active = $derived(indexOfId(focusedId));
  let list = $state<{ reveal(index: number): void; holdStill(pixels: number): void }>();
  let visible = $state.raw<ItemRange>({ start: 0, end: 0 });
  let newest: { id: string | undefined; offset: number } | undefined;

  function commitOf(entry: TimelineEntry | undefined): Commit | undefined {
    return entry?.kind === 'commit' ? entry.commit : undefined;
  }

  function indexOfId(id: string | undefined): number {
    return entries.findIndex((entry) => entry.kind === 'commit' && entry.commit.id === id);
  }

  function offsetOf(id: string | undefined): number {
    return heights.slice(0, Math.max(0, indexOfId(id))).reduce((sum, height) => sum + height, 0);
  }

  function menu(entry: TimelineEntry): MenuEntry[] {
    if (entry.kind !== 'commit') return [];
    const { version } = entry.commit;
    const back = goBackActions(session, entry.commit, history.restorability);
    if (version === null) return back;
    return [...back, 'separator', jobAction(entry.commit), ...versionActions(session, version)];
  }

  $effect(() => {
    if (visible.end >= entries.length && !feed.older.error) void feed.loadOlder();
  });

  $effect(() => {
    const versions = entries
      .slice(visible.start, visible.end)
      .flatMap((entry) => commitOf(entry)?.version ?? []);
    const timer = setTimeout(() => (history.visibleVersions = versions), REST_MS);
    return () => clearTimeout(timer);
  });

  watch(
    () => focusedId,
    () => list?.reveal(active),
  );

  watch(
    () => feed.commits[0]?.id,
    (id) => {
      if (newest && indexOfId(newest.id) >= 0) list?.holdStill(offsetOf(newest.id) - newest.offset);
      newest = { id, offset: offsetOf(id) };
    },
  );
</script>

<VirtualList
  bind:this={list}
  label="Commits"
  source={{
    count: entries.length,
    identity: feed.identity,
    item: (index) => entries[index],
    show: (range) => (visible = range),
  }}
  height={heights}
  {active}
  isSelected={(index) => selected.has(commitOf(entries[index])?.id ?? '')}
  isSelectable={({ kind }) => kind === 'commit'}
  onselect={(index, { extend }) => history.select(commitOf(entries[index]), extend)}
  {menu}
>
  {#snippet row(entry)}
    {#if entry.kind === 'end'}
      <p class="end small grow muted">
        {#if feed.older.error}
          {feed.older.error.message}
          <button type="button" class="link" onclick={() => feed.loadOlder()}>Try again</button>
        {:else if !feed.isComplete}
          Reading older commits…
        {:else if feed.task.value?.truncated}
          Retained history stops here. Older commits were cleaned up.
        {:else}
          {feed.isFiltered ? 'No older commit matches.' : 'The table’s history starts here.'}
        {/if}
      </p>
    {:else}
      {const cell = $derived(graph?.rows[entry.index])}
      {#if graph && cell}
        <GraphCell
          {cell}
          lanes={graph.lanes}
          height={entryHeights[entry.kind]}
          commit={commitOf(entry)}
        />
      {/if}
      {#if entry.kind === 'day'}
        <span class="day caption">{entry.label}</span>
      {:else}
        {const { commit } = $derived(entry)}
        <CommitRow
          {commit}
          refs={refs.filter(({ version }) => version === commit.version)}
          undone={undone.has(commit.id)}
          findings={diagnoses.damageAt(session.address, commit.version)}
          flags={history.flags.at(commit.version)}
          restorability={history.restorability(commit.version)}
        />
      {/if}
    {/if}
  {/snippet}
</VirtualList>

<style>
  .day {
    align-self: flex-end;
    padding-bottom: 3px;
  }
  .end {
    text-align: center;
  }
</style>

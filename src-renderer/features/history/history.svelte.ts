import type { Commit, Restorability } from '../../../src-main/contract/history';
import { query } from '../../calls/query.svelte';
import type { AsyncCall } from '../../calls/task.svelte';
import type { TableSession } from '../../state/session.svelte';
import { watch } from '../../ui/watch.svelte';
import { isPointOf } from './entries';
import { HistoryFeed, type HistoryFilter } from './feed.svelte';
import { CommitFlags } from './flags.svelte';
import type { PlotPoint } from './plot';

/** What the History view shows and has selected. */
export class HistoryState {
  filter = $state.raw<HistoryFilter>();
  /** The versions on screen, whose restorability is worth its cost. */
  visibleVersions = $state.raw<string[]>([]);
  readonly feed: HistoryFeed;
  readonly flags: CommitFlags;

  #anchor = $state.raw<Commit>();
  #focus = $state.raw<Commit>();
  /** Picks the commit to select, which has yet to be loaded. */
  #sought = $state.raw<(commit: Commit) => boolean>();
  readonly #session: TableSession;
  readonly #restorable: AsyncCall<Restorability[]>;

  readonly focusIndex = $derived(this.#indexOf(this.#focus));
  readonly #anchorIndex = $derived(this.#indexOf(this.#anchor));

  /** Call it while a component initialises. */
  constructor(session: TableSession) {
    const { address } = session;
    this.#session = session;
    this.feed = new HistoryFeed(() => ({ address, filter: this.filter }));
    this.flags = new CommitFlags(session);
    this.#restorable = query('history.restorable', () => {
      const wanted = [...this.visibleVersions, this.#focus?.version, this.#focus?.parent];
      const known = wanted.filter((version) => typeof version === 'string');
      const versions = known.filter((version, index) => known.indexOf(version) === index).sort();
      return versions.length > 0 ? { address, versions } : null;
    });
    $effect(() => {
      if (!this.#focus) this.select(this.feed.commits[0], false);
    });
    watch(
      () => session.sought,
      (version) => {
        if (version !== null) this.#find((commit) => commit.version === version);
        session.sought = null;
      },
    );
    $effect(() => this.#seek());
  }

  /** Stays selected while a filter hides it. */
  get focused(): Commit | undefined {
    return this.feed.commits[this.focusIndex] ?? this.#focus;
  }

  /** The selected commits, newest first. */
  get selected(): Commit[] {
    const ends = [this.#anchorIndex, this.focusIndex];
    if (ends.includes(-1)) return this.focused ? [this.focused] : [];
    return this.feed.commits.slice(Math.min(...ends), Math.max(...ends) + 1);
  }

  select(commit: Commit | undefined, extend: boolean): void {
    this.#focus = commit;
    if (!extend) this.#anchor = commit;
  }

  selectPoint(point: PlotPoint): void {
    this.#find((commit) => isPointOf(commit, point));
  }

  readonly restorability = (version: string | null): Restorability | undefined => {
    const known = this.#restorable.value?.find((entry) => entry.version === version);
    // The last answer stays while the next loads, and a commit may have come between them.
    return known?.state === 'current' && version !== this.#session.latest.value?.version
      ? undefined
      : known;
  };

  #indexOf(commit: Commit | undefined): number {
    return this.feed.commits.findIndex(({ id }) => id === commit?.id);
  }

  #find(isSought: (commit: Commit) => boolean): void {
    if (!this.feed.commits.some(isSought)) this.filter = undefined;
    this.#sought = isSought;
  }

  #seek(): void {
    if (!this.#sought) return;
    const found = this.feed.commits.find(this.#sought);
    if (found) this.select(found, false);
    else if (this.feed.isFiltered || this.feed.isBusy || !this.feed.task.value) return;
    if (found || this.feed.isComplete || this.feed.older.error) this.#sought = undefined;
    else void this.feed.loadOlder();
  }
}

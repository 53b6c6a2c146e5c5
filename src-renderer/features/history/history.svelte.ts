import type {
  Commit,
  Restorability,
  Timeline,
  TimelinePoint,
} from '../../../src-main/contract/history';
import { query } from '../../calls/query.svelte';
import type { AsyncCall } from '../../calls/task.svelte';
import type { TableSession } from '../../state/session.svelte';
import { isPointOf } from './entries';
import { HistoryFeed, type HistoryFilter } from './feed.svelte';
import { findOutliers, type Outlier } from './outliers';

const CHART_POINTS = 300;

/** What the History view shows and has selected. */
export class HistoryState {
  filter = $state.raw<HistoryFilter>();
  /** The versions on screen, whose restorability is worth its cost. */
  visibleVersions = $state.raw<string[]>([]);
  readonly feed: HistoryFeed;
  readonly timeline: AsyncCall<Timeline>;

  #anchor = $state.raw<Commit>();
  #focus = $state.raw<Commit>();
  /** A point of the chart whose commit has yet to be loaded. */
  #sought = $state.raw<TimelinePoint>();
  readonly #session: TableSession;
  readonly #restorable: AsyncCall<Restorability[]>;

  readonly outliers = $derived(findOutliers(this.points));
  readonly focusIndex = $derived(this.#indexOf(this.#focus));
  readonly #anchorIndex = $derived(this.#indexOf(this.#anchor));

  /** Call it while a component initialises. */
  constructor(session: TableSession) {
    const { address } = session;
    this.#session = session;
    this.feed = new HistoryFeed(() => ({ address, filter: this.filter }));
    this.timeline = query('history.timeline', () => ({ address, limit: CHART_POINTS }));
    this.#restorable = query('history.restorable', () => {
      const wanted = [...this.visibleVersions, this.#focus?.version, this.#focus?.parent];
      const known = wanted.filter((version) => typeof version === 'string');
      const versions = known.filter((version, index) => known.indexOf(version) === index).sort();
      return versions.length > 0 ? { address, versions } : null;
    });
    $effect(() => {
      if (!this.#focus) this.select(this.feed.commits[0], false);
    });
    $effect(() => this.#seek());
  }

  get points(): TimelinePoint[] {
    return this.timeline.value?.points ?? [];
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

  selectPoint(point: TimelinePoint): void {
    if (!this.feed.commits.some((commit) => isPointOf(commit, point))) this.filter = undefined;
    this.#sought = point;
  }

  outlierOf(commit: Commit): Outlier | undefined {
    return this.outliers[this.points.findIndex((point) => isPointOf(commit, point))];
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

  #seek(): void {
    const point = this.#sought;
    if (!point) return;
    const found = this.feed.commits.find((commit) => isPointOf(commit, point));
    if (found) this.select(found, false);
    else if (this.feed.isFiltered || this.feed.isBusy) return;
    if (found || this.feed.isComplete || this.feed.older.error) this.#sought = undefined;
    else void this.feed.loadOlder();
  }
}

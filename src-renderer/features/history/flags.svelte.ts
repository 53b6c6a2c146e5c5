import type { HistoryPage, Timeline } from '../../../src-main/contract/history';
import type { Flag, Flags } from '../../../src-main/contract/tracing';
import { query } from '../../calls/query.svelte';
import type { AsyncCall } from '../../calls/task.svelte';
import type { TableSession } from '../../state/session.svelte';

const CHART_POINTS = 300;
/** Files times columns. More statistics than this are read only on request. */
const CHEAP_STATISTICS = 500_000;

/** The latest versions, and the commits among them that are unlike the others. */
export class CommitFlags {
  readonly timeline: AsyncCall<Timeline>;
  readonly task: AsyncCall<Flags>;
  isRequested = $state(false);
  readonly #recent: AsyncCall<HistoryPage>;

  /** Call it while a component initialises. */
  constructor(
    private readonly session: TableSession,
    isWanted = () => true,
  ) {
    const { address } = session;
    this.timeline = query('history.timeline', () =>
      isWanted() ? { address, limit: CHART_POINTS } : null,
    );
    this.#recent = query('history.page', () =>
      this.timeline.value?.hasMore ? { address, limit: CHART_POINTS } : null,
    );
    this.task = query('trace.flags', () => {
      const { value, error } = session.latest;
      // Their cost is not known until the table has opened.
      return (value ?? error) && !this.awaitsRequest ? this.span : null;
    });
  }

  /** The input that names the versions of the timeline. Null until those are known. */
  get span() {
    const { points = [], hasMore } = this.timeline.value ?? {};
    const { lineage, status } = this.session;
    if (!hasMore) return points.length > 0 ? lineage : null;
    // The timeline's oldest point may be on another branch.
    const commits = this.#recent.value?.commits;
    const oldest = commits?.findLast((one) => one.inCurrentLineage && one.version !== null);
    const since = oldest?.version ?? status.value?.version ?? undefined;
    return commits ? { ...lineage, since } : null;
  }

  get awaitsRequest(): boolean {
    const { files = 0, columns = [] } = this.session.latest.value ?? {};
    return !this.isRequested && files * columns.length > CHEAP_STATISTICS;
  }

  at(version: string | null): Flag[] {
    return this.task.value?.flags.filter((flag) => flag.version === version) ?? [];
  }
}

import type { Timeline } from '../../../src-main/contract/history';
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

  /** Call it while a component initialises. */
  constructor(
    private readonly session: TableSession,
    isWanted = () => true,
  ) {
    const { address } = session;
    this.timeline = query('history.timeline', () =>
      isWanted() ? { address, limit: CHART_POINTS } : null,
    );
    this.task = query('trace.flags', () =>
      this.timeline.value?.points.length && !this.awaitsRequest ? this.span : null,
    );
  }

  /** The input that names the versions of the timeline. */
  get span() {
    const { points, hasMore } = this.timeline.value ?? {};
    return { ...this.session.lineage, since: hasMore ? points?.[0]?.version : undefined };
  }

  get awaitsRequest(): boolean {
    const { files = 0, columns = [] } = this.session.latest.value ?? {};
    return !this.isRequested && files * columns.length > CHEAP_STATISTICS;
  }

  at(version: string | null): Flag[] {
    return this.task.value?.flags.filter((flag) => flag.version === version) ?? [];
  }
}

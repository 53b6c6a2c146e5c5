import { LakewrightError, type ErrorData } from '../../../contract/errors';
import type { Commit, HistoryPage } from '../../../contract/history';
import { formatInstant } from '../../model/temporal';
import { pause } from '../../util/pause';
import type { Task } from '../../util/task';
import { factsOf } from '../describe';
import type { SnapshotRecord } from '../metadata/table-metadata';
import type { TableState } from '../state';
import { eventsOf, type FileEvent, type HistoryEvent, type MoveEvent } from './events';
import { FileStarts } from './file-start';
import { creation, metadataChanges } from './metadata-changes';
import { outlineOf, type Outline } from './outline';
import { Skimmer } from './skim';
import { flowsOf, lacksParent, operationOf, totalsOf, writerOf } from './summaries';
import { writerIdsOf } from './writer-ids';

const MOST_WINNERS = 200;
/** Metadata files are read ahead as far as this many entries, to hide a bucket's delay. */
const READ_AHEAD = 8;
const UNRECORDED = { added: null, removed: null };
const NOTHING = { added: 0, removed: 0 };

/** An entry for something that made no snapshot and moved no rows. */
function plainEntry({ id, timestamp }: Pick<HistoryEvent, 'id' | 'timestamp'>): Commit {
  return {
    id,
    version: null,
    parent: null,
    timestamp: formatInstant(timestamp),
    operation: 'unknown',
    category: 'other',
    writer: null,
    details: [],
    rows: NOTHING,
    files: NOTHING,
    bytes: NOTHING,
    totals: null,
    restoredVersion: null,
    inCurrentLineage: true,
    damage: null,
  };
}

const UNKNOWN_FLOWS = { rows: UNRECORDED, files: UNRECORDED, bytes: UNRECORDED };

/** Worked out once for a state, however many pages are asked for. */
const known = new WeakMap<
  TableState,
  { events: HistoryEvent[]; lineage: Set<SnapshotRecord>; starts: FileStarts | undefined }
>();

/** Snapshots on every branch, moves of the main branch, and the changes in the metadata log. */
export class History {
  readonly #events: HistoryEvent[];
  readonly #lineage: Set<SnapshotRecord>;
  readonly #starts: FileStarts | undefined;
  readonly #skimmer = new Skimmer();

  /** `damage` is what keeps the state after this one from being read. */
  constructor(
    readonly state: TableState,
    private readonly damage: ErrorData | null = null,
  ) {
    const { events, lineage, starts } = known.get(state) ?? {
      events: eventsOf(state),
      lineage: state.metadata.ancestry(state.metadata.current),
      starts: FileStarts.of(state.metadata),
    };
    known.set(state, { events, lineage, starts });
    this.#starts = starts;
    this.#events = events;
    this.#lineage = lineage;
  }

  async page(
    { cursor, limit }: { cursor?: string; limit: number },
    task: Task,
  ): Promise<HistoryPage> {
    const start = cursor === undefined ? 0 : this.#events.indexOf(this.event(cursor));
    const commits = cursor === undefined ? this.#damageEntries() : [];
    const events = this.#events.slice(start);
    for (const [index, event] of events.entries()) {
      await pause(task);
      this.#readAhead(events[index + Math.min(READ_AHEAD, limit - commits.length)]);
      const commit = await this.#describe(event);
      if (commit && commits.length >= limit) return { commits, next: event.id, truncated: false };
      if (commit) commits.push(commit);
    }
    const truncated = [...this.state.metadata.snapshots.values()].some((snapshot) =>
      lacksParent(this.state.metadata, snapshot),
    );
    return { commits, next: null, truncated };
  }

  /** What has happened since the state with this token, newest first. */
  async since(token: string): Promise<Commit[]> {
    const [updated = 0, sequenceNumber = 0] = token.split(':', 2).map(Number);
    // A snapshot is stamped when it is made, which may be long before it is committed.
    const isLater = (event: HistoryEvent): boolean =>
      event.kind === 'snapshot' && event.snapshot.sequenceNumber > 0
        ? event.snapshot.sequenceNumber > sequenceNumber
        : event.timestamp > updated;
    const commits: (Commit | null)[] = [];
    for (const event of this.#events.filter(isLater).slice(0, MOST_WINNERS)) {
      commits.push(await this.#describe(event));
    }
    return commits.filter((commit) => commit !== null);
  }

  event(id: string): HistoryEvent {
    const event = this.#events.find((candidate) => candidate.id === id);
    if (event) return event;
    if (this.damage && id === this.damage.path) throw LakewrightError.from(this.damage);
    throw new LakewrightError('version-unavailable', `The table's history has no entry ${id}.`, {
      hint: 'It may have expired. Load the history again.',
    });
  }

  /** Prefetches a metadata file. Errors are ignored here, and recur when the file is needed. */
  #readAhead(event: HistoryEvent | undefined): void {
    if (event?.kind === 'file' && event.previous !== null)
      this.#outline(event.previous).catch(() => undefined);
  }

  #damageEntries(): Commit[] {
    const { damage } = this;
    if (!damage) return [];
    const entry = plainEntry({
      id: damage.path ?? 'damaged',
      timestamp: this.state.metadata.lastUpdated,
    });
    return [{ ...entry, ...UNKNOWN_FLOWS, damage }];
  }

  async #describe(event: HistoryEvent): Promise<Commit | null> {
    if (event.kind === 'file') return this.#fileEntry(event);
    if (event.kind === 'move') return this.#moveEntry(event);
    const { snapshot } = event;
    const parent = this.state.metadata.parentOf(snapshot);
    return {
      ...plainEntry(event),
      ...operationOf(snapshot),
      ...flowsOf(snapshot, parent),
      version: snapshot.id,
      parent: snapshot.parentId,
      ...(lacksParent(this.state.metadata, snapshot) && { parentExpired: true }),
      writer: writerOf(snapshot),
      ...writerIdsOf(snapshot),
      details: factsOf(snapshot.summary).filter(({ label }) => label !== 'operation'),
      totals: totalsOf(snapshot, parent),
      inCurrentLineage: this.#lineage.has(snapshot),
    };
  }

  #moveEntry(event: MoveEvent): Commit {
    const { metadata } = this.state;
    const [from, to] = [metadata.snapshots.get(event.from), metadata.snapshots.get(event.to)];
    const isRollback = to !== undefined && metadata.ancestry(from).has(to);
    const isForward = from !== undefined && metadata.ancestry(to).has(from);
    return {
      ...plainEntry(event),
      ...UNKNOWN_FLOWS,
      parent: event.from,
      operation: isRollback ? 'rollback' : isForward ? 'fast-forward' : 'set current snapshot',
      category: 'restore',
      details: factsOf({ 'From snapshot': event.from, 'To snapshot': event.to }),
      totals: to ? totalsOf(to, metadata.parentOf(to)) : null,
      restoredVersion: event.to,
    };
  }

  async #fileEntry(event: FileEvent): Promise<Commit | null> {
    const [after, before] = await Promise.all([
      this.#outline(event.location),
      event.previous === null ? null : this.#outline(event.previous),
    ]);
    if (!after) return null;
    const changes = before
      ? metadataChanges(before, after)
      : after.isFirst
        ? [creation(after)]
        : [];
    const [first] = changes;
    if (!first) return null;
    return {
      ...plainEntry(event),
      operation: [...new Set(changes.map((change) => change.operation))].join(', '),
      category: first.category,
      details: changes.flatMap((change) => change.details),
    };
  }

  async #outline(location: string): Promise<Outline | null> {
    const { metadata, services, tableId } = this.state;
    return location === metadata.file
      ? outlineOf(metadata)
      : services.outlines.read(tableId, location, this.#skimmer, this.#starts);
  }
}

import type { FindingCode } from '../../../contract/doctor';
import { hasCode, messageOf, tryOr } from '../../../contract/errors';
import type { EngineContext } from '../../context';
import type { ExamineOptions, RepairStep } from '../../model/doctor';
import type { CatalogControl } from '../../model/format';
import { join } from '../../storage/locations';
import { OverlayStorage } from '../../storage/overlay';
import type { Child, Entry } from '../../storage/storage';
import { isTableInside, walk } from '../../storage/walk';
import { mapBounded } from '../../util/concurrency';
import { rethrowPastLimit } from '../../util/limits';
import { parseActions, type Actions, type Add, type FileAction } from '../log/actions';
import type { Checkpoint } from '../log/checkpoint';
import { bareAdds } from '../log/checkpoint-paths';
import { readChecksum, type Checksum } from '../log/checksum';
import { requireShortLines } from '../log/commit-reader';
import { commitName, type LogListing } from '../log/listing';
import { DeltaLog } from '../log/log';
import { actionKey, resolvePath } from '../log/paths';
import { LogState } from '../log/state';
import { DeltaSnapshot } from '../snapshot';
import { partialCommitOf } from './partial-commit';

export interface BrokenCommit {
  version: number;
  code: FindingCode;
  /** What is wrong with the commit, as a clause for a message. */
  reason: string;
  /** What is left of the commit file. Null if the file is missing. */
  bytes: Uint8Array | null;
}

/** Reads a JSON log file. Null if it does not exist. */
export async function readIfPresent(
  { storage }: EngineContext,
  location: string,
  listed?: Entry,
): Promise<Uint8Array | null> {
  try {
    const entry = listed ?? (await storage.stat(location));
    await requireShortLines(storage, location, entry?.size ?? 0);
    return await storage.read(location);
  } catch (error) {
    if (hasCode(error, 'not-found')) return null;
    throw error;
  }
}

/** The log as the doctor read it. Fixes are applied to it as found, so later checks see them. */
export class LogSurvey {
  /** The commits that parse or have been repaired, by version. */
  readonly commits = new Map<number, Actions>();
  readonly broken = new Map<number, BrokenCommit>();
  /** The valid checkpoints that were read, newest first. */
  readonly checkpoints: Checkpoint[] = [];
  /** Files that a rebuilt commit rejected as foreign or superseded. No other may adopt them. */
  readonly dismissed = new Set<string>();
  /** The newest version that anything gives evidence of. */
  latest: number;
  #added: Map<string, string> | undefined;
  #children: Promise<Child[]> | undefined;

  private constructor(
    readonly overlay: OverlayStorage,
    /** Reads through the overlay. */
    readonly log: DeltaLog,
    readonly listing: LogListing,
    readonly examineOptions: ExamineOptions,
  ) {
    this.latest = listing.latest;
  }

  static async read(
    context: EngineContext,
    root: string,
    examineOptions: ExamineOptions,
    control?: CatalogControl,
  ): Promise<LogSurvey> {
    const storage = new OverlayStorage(context.storage, () => context.database.scratchPath());
    const log = new DeltaLog({ ...context, storage }, root, control);
    const survey = new LogSurvey(storage, log, await log.list(), examineOptions);
    const { commits } = survey.listing;
    await mapBounded(commits, (version, index) => {
      examineOptions.task.signal.throwIfAborted();
      examineOptions.task.report({ label: 'Reading the log', fraction: index / commits.length });
      return survey.#readCommit(version);
    });
    return survey;
  }

  get context(): EngineContext {
    return this.log.context;
  }

  /** The checkpoint that readers start from. */
  get base(): Checkpoint | null {
    return this.checkpoints[0] ?? null;
  }

  inLog(name: string): string {
    return join(this.log.folder, name);
  }

  locationOf({ path }: FileAction): string {
    return resolvePath(this.log.root, path);
  }

  readonly keyOf = (action: FileAction): string => actionKey(this.log.root, action);

  /** Oldest first. `commits` is in the order in which they were read or repaired. */
  commitsInOrder(): [version: number, actions: Actions][] {
    return [...this.commits].sort(([left], [right]) => left - right);
  }

  checksum(version: number): Promise<Checksum | null> {
    return readChecksum(this.log, this.listing, version);
  }

  /** The version's checksum. Null if it is absent, or its `txnId` differs from the commit's. */
  async checksumOf(version: number, { commitInfo }: Actions): Promise<Checksum | null> {
    const checksum = await this.checksum(version);
    return checksum?.txnId === (commitInfo?.txnId ?? checksum?.txnId) ? checksum : null;
  }

  /** The steps that set these log files aside. Files that are not listed are skipped. */
  settingAside(names: string[]): RepairStep[] {
    return names
      .filter((name) => this.listing.names.has(name))
      .map((name) => ({ kind: 'set-aside', location: this.inLog(name) }));
  }

  /** The first surviving commit that adds the file. */
  addedIn(location: string): string | undefined {
    this.#added ??= new Map(
      this.commitsInOrder()
        .reverse()
        .flatMap(([version, { adds }]) =>
          adds.map((add) => [this.locationOf(add), String(version)]),
        ),
    );
    return this.#added.get(location);
  }

  checkpointBefore(version: number): Checkpoint | null {
    return this.checkpoints.find((checkpoint) => checkpoint.version < version) ?? null;
  }

  /** The commits after `base` up to `version`; null if one of them cannot be read. */
  tail(base: Checkpoint | null, version: number): Map<number, Actions> | null {
    const tail = new Map<number, Actions>();
    for (let each = (base?.version ?? -1) + 1; each <= version; each++) {
      const actions = this.commits.get(each);
      if (!actions) return null;
      tail.set(each, actions);
    }
    return tail;
  }

  /** A commit's actions, or those in the lines that are left of a damaged one. */
  surviving(version: number): Actions {
    const bytes = this.broken.get(version)?.bytes ?? null;
    return this.commits.get(version) ?? partialCommitOf(bytes).actions;
  }

  /** All that lies in the table's folder, with the names of hidden files and folders. */
  children(): Promise<Child[]> {
    const { root } = this.log;
    return (this.#children ??= walk(
      this.context.storage,
      root,
      this.examineOptions.task,
      isTableInside(root),
    ));
  }

  stateAt(version: number): LogState | null {
    const base = this.checkpointBefore(version + 1);
    const tail = this.tail(base, version);
    if (!tail) return null;
    const state = new LogState(this.log.root, version, base);
    for (const actions of tail.values()) state.apply(actions);
    return state;
  }

  stateOf(checkpoint: Checkpoint): LogState {
    return new LogState(this.log.root, checkpoint.version, checkpoint);
  }

  /** With `names`, at least those of these file names. */
  async liveAdds(state: LogState, names?: Set<string>): Promise<Add[]> {
    const batches: Add[][] = [];
    for await (const batch of state.adds(this.examineOptions.task, names)) batches.push(batch);
    return batches.flat();
  }

  /** Throws if the state's protocol or metadata cannot be used. */
  snapshot(state: LogState): DeltaSnapshot {
    return new DeltaSnapshot(this.log, state, () => Promise.resolve(null));
  }

  /** Null if the state's metadata is invalid. */
  trySnapshot(state: LogState | null): DeltaSnapshot | null {
    return tryOr(() => state && this.snapshot(state), null, 'broken-table');
  }

  /** The location of every data or change file that a commit or a checkpoint names. */
  async mentioned(): Promise<Set<string>> {
    const locations = new Set<string>();
    await this.eachMentioned((location) => locations.add(location));
    return locations;
  }

  /** Like `mentioned`, but keeps nothing, and may visit a location more than once. */
  async eachMentioned(visit: (location: string) => void): Promise<void> {
    const { task } = this.examineOptions;
    const note = (actions: FileAction[]) => {
      for (const action of actions) visit(this.locationOf(action));
    };
    for (const version of new Set([...this.commits.keys(), ...this.broken.keys()])) {
      const { adds, removes, changeFiles } = this.surviving(version);
      [adds, removes, changeFiles.map((path) => ({ path }))].forEach(note);
    }
    for (const checkpoint of this.checkpoints) {
      const state = this.stateOf(checkpoint);
      note(state.tailAdds());
      if (checkpoint.stored)
        for await (const batch of bareAdds(checkpoint.stored, new Set(), task)) note(batch);
      for await (const batch of state.tombstones(task)) note(batch);
    }
  }

  async #readCommit(version: number): Promise<void> {
    const path = this.log.commitPath(version);
    const name = commitName(version);
    const bytes = await readIfPresent(this.context, path, this.listing.entries.get(name));
    if (!bytes) return;
    try {
      const fault = this.log.ratified?.faultOf(name, bytes.length);
      if (fault) throw new Error(fault);
      this.commits.set(version, parseActions(bytes));
    } catch (error) {
      rethrowPastLimit(error, 'commit', path);
      const reason = messageOf(error);
      const isEmpty = bytes.every((byte) => byte <= 0x20);
      const invalid = reason.startsWith('its protocol') ? 'protocol-invalid' : 'commit-torn';
      this.broken.set(version, {
        version,
        code: isEmpty ? 'commit-empty' : invalid,
        reason,
        bytes,
      });
    }
  }
}

export function sentence(clause: string): string {
  return `${clause.charAt(0).toUpperCase()}${clause.slice(1)}.`;
}

export function span(from: number, to = from): { from: string; to: string } {
  return { from: String(from), to: String(to) };
}

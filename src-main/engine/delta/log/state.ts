import type { Task } from '../../model/context';
import { jsonText } from '../../model/json';
import { recordCount } from '../statistics';
import type { Actions, Add, FileAction, Metadata, Protocol } from './actions';
import type { Checkpoint, FileSums } from './checkpoint';
import { actionFileName, actionKey } from './paths';

const BATCH_FILES = 2048;

export function liveRecords(action: FileAction): number | null {
  const records = recordCount(action);
  return records === null ? null : records - (action.deletionVector?.cardinality ?? 0);
}

export function tally(sums: FileSums, add: Add, sign: 1 | -1): void {
  const rows = liveRecords(add);
  sums.files += sign;
  sums.bytes += sign * add.size;
  sums.rows += sign * (rows ?? 0);
  sums.uncounted += rows === null ? sign : 0;
}

/** The reconciled log at one version: a checkpoint, and what later commits did to it. */
export class LogState {
  protocol: Protocol | undefined;
  metadata: Metadata | undefined;
  /** Each application's last committed batch. */
  readonly transactions = new Map<string, string>();
  readonly domains = new Map<string, string>();
  /** By key; null once removed. These override the checkpoint. */
  readonly #tail = new Map<string, Add | null>();
  readonly #tombstones = new Map<string, FileAction>();
  readonly #tailNames = new Set<string>();
  #sums: FileSums | undefined;

  constructor(
    readonly root: string,
    readonly version: number,
    readonly checkpoint: Checkpoint | null,
    /** The commits and compactions after the checkpoint, oldest first. */
    readonly replayed: string[],
  ) {
    if (checkpoint) this.apply(checkpoint.actions);
  }

  apply(actions: Actions): void {
    this.protocol = actions.protocol ?? this.protocol;
    this.metadata = actions.metadata ?? this.metadata;
    for (const { appId, version } of actions.transactions)
      this.transactions.set(appId, jsonText(version));
    for (const { domain, configuration, removed } of actions.domains) {
      if (removed) this.domains.delete(domain);
      else this.domains.set(domain, configuration ?? '');
    }
    for (const remove of actions.removes) this.#record(remove, null);
    for (const add of actions.adds) this.#record(add, add);
  }

  /** The live files. With `names`, at least those of these file names. */
  async *adds(task: Task, names?: Set<string>): AsyncGenerator<Add[]> {
    if (this.checkpoint) {
      for await (const batch of this.checkpoint.adds(task, names)) yield this.#notOverridden(batch);
    }
    const tail = this.#liveTail().filter((add) => !names || names.has(actionFileName(add)));
    for (let start = 0; start < tail.length; start += BATCH_FILES) {
      task.signal.throwIfAborted();
      yield tail.slice(start, start + BATCH_FILES);
    }
  }

  /** The `remove` actions that nothing has overridden, expired or not. */
  async *tombstones(task: Task): AsyncGenerator<FileAction[]> {
    if (this.checkpoint) {
      for await (const batch of this.checkpoint.removes(task)) yield this.#notOverridden(batch);
    }
    yield [...this.#tombstones.values()];
  }

  async sums(task: Task): Promise<FileSums> {
    return { ...(this.#sums ??= await this.#addUp(task)) };
  }

  async #addUp(task: Task): Promise<FileSums> {
    const sums = (await this.checkpoint?.sumsWithout(this.#tailNames, task)) ?? {
      files: 0,
      bytes: 0,
      rows: 0,
      uncounted: 0,
    };
    for await (const batch of this.adds(task, this.#tailNames)) {
      for (const add of batch) tally(sums, add, 1);
    }
    return sums;
  }

  #record(action: FileAction, live: Add | null): void {
    const key = actionKey(this.root, action);
    this.#tail.set(key, live);
    if (live) this.#tombstones.delete(key);
    else this.#tombstones.set(key, action);
    this.#tailNames.add(actionFileName(action));
  }

  #notOverridden<T extends FileAction>(batch: T[]): T[] {
    return this.#tail.size === 0
      ? batch
      : batch.filter((add) => !this.#tail.has(actionKey(this.root, add)));
  }

  #liveTail(): Add[] {
    return [...this.#tail.values()].filter((add) => add !== null);
  }
}

import { jsonText } from '../../codecs/json';
import { pause } from '../../util/pause';
import type { Task } from '../../util/task';
import type { Actions, Add, Domain, FileAction, Metadata, Protocol, Transaction } from './actions';
import type { Checkpoint } from './checkpoint';
import type { PlacedAdd } from './checkpoint-adds';
import { FileActionLog } from './file-action-log';
import { actionKey } from './paths';
import { addSums, tally, type FileSums } from './sums';

const BATCH_FILES = 2048;

/** The reconciled log at one version: a checkpoint, and what later commits did to it. */
export class LogState {
  protocol: Protocol | undefined;
  metadata: Metadata | undefined;
  /** The `txn` and `domainMetadata` actions in force, with all of their fields. */
  readonly transactionActions = new Map<string, Transaction>();
  readonly domainActions = new Map<string, Domain>();
  /** The file actions of later commits. The first `#length` steps override the checkpoint. */
  #actionLog: FileActionLog;
  #length = 0;
  #sums: FileSums | undefined;

  constructor(
    readonly root: string,
    readonly version: number,
    readonly checkpoint: Checkpoint | null,
    /** The names of the commits and compactions after the checkpoint, oldest first. */
    readonly replayed: string[] = [],
  ) {
    this.#actionLog = new FileActionLog(root);
    if (checkpoint) this.apply(checkpoint.actions);
  }

  /** Each application's last committed batch. */
  get transactions(): Map<string, string> {
    return new Map([...this.transactionActions].map(([id, txn]) => [id, jsonText(txn.version)]));
  }

  /** Each domain's configuration. */
  get domains(): Map<string, string> {
    return new Map([...this.domainActions].map(([name, one]) => [name, one.configuration ?? '']));
  }

  apply(actions: Actions): void {
    this.#applyDefinitions(actions);
    this.#actionLog.append(actions);
    this.#length += 1;
  }

  /** Applies an action log's first steps at once, without visiting their files. Call it last. */
  adopt(actionLog: FileActionLog, length: number): void {
    const steps = actionLog.steps.slice(0, length);
    // A JSON checkpoint can hold file actions itself, and the shared action log lacks those.
    if (this.tailNames().size > 0) {
      for (const actions of steps) this.apply(actions);
      return;
    }
    for (const actions of steps) this.#applyDefinitions(actions);
    [this.#actionLog, this.#length] = [actionLog, length];
  }

  /** The live files. With `names`, at least those of these file names. */
  async *adds(task: Task, names?: Set<string>): AsyncGenerator<Add[]> {
    if (this.checkpoint) {
      for await (const batch of this.checkpoint.adds(task, names))
        yield batch.filter((add) => this.#stands(add));
    }
    const tail = this.tailAdds(names);
    for (let start = 0; start < tail.length; start += BATCH_FILES) {
      await pause(task);
      yield tail.slice(start, start + BATCH_FILES);
    }
  }

  /** The `remove` actions that nothing has overridden, expired or not. */
  async *tombstones(task: Task): AsyncGenerator<FileAction[]> {
    if (this.checkpoint) {
      for await (const batch of this.checkpoint.removes(task))
        yield batch.filter((remove) => this.#stands(remove));
    }
    yield this.#actionLog
      .lastMentions(this.#length)
      .flatMap(({ action, isAdd }) => (isAdd ? [] : [action]));
  }

  async sums(task: Task): Promise<FileSums> {
    return { ...(this.#sums ??= await this.#addUp(task)) };
  }

  /** Searches the checkpoint once for both `sums` and `adds`, which would each search it. */
  async prepare(names: Set<string>, task: Task): Promise<void> {
    const stored = this.checkpoint?.stored;
    await Promise.all([
      stored?.sums(task),
      stored?.named(new Set([...names, ...this.tailNames()]), task),
    ]);
  }

  /** The names of files added or removed anywhere but in the checkpoint's Parquet files. */
  tailNames(): Set<string> {
    return this.#actionLog.names(this.#length);
  }

  /** The live files that do not come from the checkpoint's Parquet. */
  tailAdds(names?: Set<string>): Add[] {
    return this.#actionLog
      .lastMentions(this.#length, names)
      .flatMap(({ action, isAdd }) => (isAdd ? [action as Add] : []));
  }

  /** The checkpoint's files whose names occur in later commits, and whether each is live. */
  async namesakes(task: Task): Promise<(PlacedAdd & { isLive: boolean })[]> {
    const named = (await this.checkpoint?.stored?.named(this.tailNames(), task)) ?? [];
    return named.map((placed) => ({ ...placed, isLive: this.#stands(placed.add) }));
  }

  async #addUp(task: Task): Promise<FileSums> {
    const sums = this.#actionLog.sums(this.#length);
    const [stored, namesakes] = await Promise.all([
      this.checkpoint?.stored?.sums(task),
      this.namesakes(task),
    ]);
    if (stored) addSums(sums, stored);
    for (const { add, isLive } of namesakes) if (!isLive) tally(sums, add, -1);
    return sums;
  }

  #applyDefinitions({ protocol, metadata, transactions, domains }: Actions): void {
    this.protocol = protocol ?? this.protocol;
    this.metadata = metadata ?? this.metadata;
    for (const action of transactions) this.transactionActions.set(action.appId, action);
    for (const action of domains) {
      if (action.removed) this.domainActions.delete(action.domain);
      else this.domainActions.set(action.domain, action);
    }
  }

  /** Whether this action from the checkpoint is still in force after the later commits. */
  #stands(action: FileAction): boolean {
    return !this.#actionLog.lastMention(actionKey(this.root, action), this.#length);
  }
}

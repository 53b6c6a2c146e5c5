import type { Task } from '../../util/task';
import type { Actions } from './actions';
import { batchFrom, type CommitReader, type StepFile } from './commit-reader';
import { isVouchedFor, shortfall } from './completeness';
import { LogDamage } from './damage';
import { FileActionLog } from './file-action-log';
import { isCompaction } from './listing';

/** The log files after one checkpoint, read once for all the versions that they lead through. */
export class Replay {
  readonly actionLog: FileActionLog;
  readonly #files: StepFile[] = [];
  /** The index of the first commit whose own metrics do not prove it complete. */
  #firstDoubt = Infinity;
  /** The index of the first commit whose own metrics prove it truncated. */
  #firstShort = Infinity;
  #reading: Promise<void> | undefined;

  constructor(
    root: string,
    private readonly reader: CommitReader,
  ) {
    this.actionLog = new FileActionLog(root);
  }

  /** Whether the files read so far are a prefix of these, or the other way round. */
  agreesWith(files: StepFile[]): boolean {
    return this.#files.every(({ name, entry }, index) => {
      const other = files[index];
      return !other || (other.name === name && other.entry?.tag === entry?.tag);
    });
  }

  /** Reads to the end of these files. False if another caller has continued with other files. */
  async extend(files: StepFile[], task: Task): Promise<boolean> {
    while (this.#files.length < files.length) {
      task.signal.throwIfAborted();
      const done = this.#files.length;
      if (done > 0) task.report({ label: 'Replaying the log', fraction: done / files.length });
      // Another caller's failure may be its own cancel, or lie past the files that we need.
      if (this.#reading) await this.#reading.catch(() => undefined);
      else {
        this.#reading = this.#append(batchFrom(files, done), task);
        await this.#reading.finally(() => (this.#reading = undefined));
      }
    }
    return this.agreesWith(files);
  }

  /** The commits that need a check for truncation, by version, if such a check is possible. */
  doubtfulCommits(length: number, hasChecksum: boolean): Map<number, Actions> | undefined {
    if (this.#firstShort >= length && (this.#firstDoubt >= length || !hasChecksum))
      return undefined;
    const commits = new Map<number, Actions>();
    this.#files.slice(0, length).forEach(({ name, version }, index) => {
      const actions = this.actionLog.steps[index];
      if (actions && !isCompaction(name)) commits.set(version, actions);
    });
    return commits;
  }

  async #append(files: StepFile[], task: Task): Promise<void> {
    const contents = await this.reader.read(files, task);
    files.forEach((file, index) => {
      const actions = contents[index] as Actions | LogDamage;
      if (actions instanceof LogDamage) throw actions;
      if (!isCompaction(file.name)) {
        const step = this.#files.length;
        if (step < this.#firstDoubt && !isVouchedFor(actions)) this.#firstDoubt = step;
        if (step < this.#firstShort && shortfall(actions, file.version)) this.#firstShort = step;
      }
      this.actionLog.append(actions);
      this.#files.push(file);
    });
  }
}

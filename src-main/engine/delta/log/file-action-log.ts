import type { Actions, Add, FileAction } from './actions';
import { actionFileName, actionKey } from './paths';
import { noSums, tally, type FileSums } from './sums';

/** One action on one logical file. */
export interface LoggedAction {
  action: FileAction;
  isAdd: boolean;
  /** The index of its step. */
  step: number;
  /** Orders the logical files by their first action. */
  rank: number;
  earlier: LoggedAction | undefined;
}

/**
 * Every `add` and `remove` in a run of commits, by file. It is append-only, so it serves every
 * version in the run: methods take `length`, the number of commits to include.
 */
export class FileActionLog {
  readonly steps: Actions[] = [];
  /** By key. */
  readonly #newest = new Map<string, LoggedAction>();
  readonly #keysByName = new Map<string, string[]>();
  /** The running totals after each step. */
  readonly #marks: { sums: FileSums; names: number }[] = [];

  constructor(private readonly root: string) {}

  append(actions: Actions): void {
    const sums = this.sums(this.steps.length);
    for (const remove of actions.removes) this.#record(remove, false, sums);
    for (const add of actions.adds) this.#record(add, true, sums);
    this.steps.push(actions);
    this.#marks.push({ sums, names: this.#keysByName.size });
  }

  /** The totals of the files that are live after the first `length` steps. */
  sums(length: number): FileSums {
    return { ...(this.#marks[length - 1]?.sums ?? noSums()) };
  }

  /** The names of the files that the first `length` steps add or remove. */
  names(length: number): Set<string> {
    const count = this.#marks[length - 1]?.names ?? 0;
    return new Set([...this.#keysByName.keys()].slice(0, count));
  }

  lastMention(key: string, length: number): LoggedAction | undefined {
    let mention = this.#newest.get(key);
    while (mention && mention.step >= length) mention = mention.earlier;
    return mention;
  }

  /** The last action on each logical file, or on each with one of these names, in order of rank. */
  lastMentions(length: number, names?: Set<string>): LoggedAction[] {
    const keys = names
      ? [...names].flatMap((name) => this.#keysByName.get(name) ?? [])
      : [...this.#newest.keys()];
    const mentions = keys.flatMap((key) => this.lastMention(key, length) ?? []);
    return names ? mentions.sort((left, right) => left.rank - right.rank) : mentions;
  }

  #record(action: FileAction, isAdd: boolean, sums: FileSums): void {
    const key = actionKey(this.root, action);
    const earlier = this.#newest.get(key);
    const rank = earlier?.rank ?? this.#newest.size;
    this.#newest.set(key, { action, isAdd, step: this.steps.length, rank, earlier });
    if (earlier?.isAdd) tally(sums, earlier.action as Add, -1);
    if (isAdd) tally(sums, action as Add, 1);
    if (earlier) return;
    const name = actionFileName(action);
    const namesakes = this.#keysByName.get(name);
    if (namesakes) namesakes.push(key);
    else this.#keysByName.set(name, [key]);
  }
}

import type { Contention, TrailCommit } from '../../../src-main/contract/conflicts';
import { nextRace, rangeAround, type CommitRange } from './trail';

const FIRST_SHOWN = 48;

/** Which commits the drawings show, and which is selected. Both survive new commits. */
export class TrailState {
  #picked = $state<string | null>(null);
  #size = $state(FIRST_SHOWN);
  /** The first commit shown; null follows the newest. */
  #anchor = $state<string | null>(null);

  constructor(private readonly source: () => Contention | undefined) {}

  get commits(): TrailCommit[] {
    return this.source()?.commits ?? [];
  }

  /** Until the user picks one, the newest race. */
  readonly index = $derived.by(() => {
    const { commits } = this;
    return this.#picked === null
      ? nextRace(commits, commits.length, -1)
      : this.#indexOf(this.#picked);
  });

  readonly range: CommitRange = $derived.by(() => {
    const { length } = this.commits;
    const first = this.#indexOf(this.#anchor);
    return rangeAround(first < 0 ? length : first + this.#size / 2, this.#size, length);
  });

  get selectedId(): string | undefined {
    return this.#picked ?? this.selected?.id;
  }

  get selected(): TrailCommit | undefined {
    return this.commits[this.index];
  }

  select(index: number): void {
    const commit = this.commits[index];
    if (!commit) return;
    this.#picked = commit.id;
    if (index < this.range.from || index >= this.range.to) this.show(index);
  }

  /** It may be so new that it has yet to be loaded. */
  pick(id: string): void {
    this.#picked = id;
    this.select(this.#indexOf(id));
  }

  step(direction: 1 | -1): void {
    this.select(nextRace(this.commits, this.index, direction));
  }

  show(centre: number, size = this.#size): void {
    const { from, to } = rangeAround(centre, size, this.commits.length);
    this.#size = to - from;
    this.#anchor = to === this.commits.length ? null : (this.commits[from]?.id ?? null);
  }

  /** Around the selection, if it is in view. */
  zoom(factor: number): void {
    const { from, to } = this.range;
    const centre = this.index >= from && this.index < to ? this.index : (from + to) / 2;
    this.show(centre, (to - from) * factor);
  }

  #indexOf(id: string | null): number {
    return id === null ? -1 : this.commits.findIndex((commit) => commit.id === id);
  }
}

/** Longer pieces hold a long record, which must be checked against the limits. */
export const LONGEST_PIECE = 2 ** 19;
const FIRST_RENEWAL = 2 ** 12;
const SHORTEST_STRETCH = 2 ** 7;

/** V8 is slow to compile a pattern for more values than this. */
export const MOST_SKIMMED_VALUES = 500;

/** A pattern for any one of these. It matches nothing if none is given. */
export function anyOf(...patterns: (string | false | undefined)[]): string {
  return `(?:${patterns.filter((pattern) => typeof pattern === 'string').join('|') || '(?!)'})`;
}

/**
 * Speeds up a survey. After its first rows, most of a file's lines are familiar: they are well
 * formed, and hold only values that would not change what has been inferred. A regular expression
 * tells so ten times as fast as parsing does. Every other line is parsed, and only that can refuse.
 */
export class Skim {
  /** The lines that were passed over. Each is one row, and is plain. */
  skipped = 0;
  /** Whether every line so far is in the strict syntax that DuckDB reads as we do. */
  isPlain = true;
  #pattern: RegExp | undefined;
  #parsed = 0;
  #renewal = FIRST_RENEWAL;
  #stretch = 0;

  /** `familiar` gives a pattern for a line and its break, from what is known by then. */
  constructor(private readonly familiar: () => string | undefined) {}

  /**
   * Gives the stretches of some whole lines that must be parsed, each with the number of lines
   * passed over before it. The last of a run of familiar lines is parsed, since it may be the
   * file's last row.
   */
  *split(piece: string, isAtRow = () => true): Generator<[skipped: number, text: string]> {
    for (let at = 0; at < piece.length;) {
      const maySkip = piece.length < LONGEST_PIECE && isAtRow();
      const { matches, last, next } = this.#run(maySkip ? this.#current() : undefined, piece, at);
      // While lines keep failing to match, the pattern is tried ever more rarely.
      this.#stretch =
        matches > 1 ? 0 : Math.min(2 * this.#stretch + SHORTEST_STRETCH, LONGEST_PIECE);
      const end = piece.indexOf('\n', next + this.#stretch) + 1 || piece.length;
      const skipped = Math.max(0, matches - 1);
      this.skipped += skipped;
      this.#parsed += end - last;
      yield [skipped, piece.slice(last, end)];
      at = end;
    }
  }

  /** The familiar lines from `next` on: how many, where the last starts, and where it ends. */
  #run(pattern: RegExp | undefined, piece: string, next: number) {
    let [matches, last] = [0, next];
    if (pattern) pattern.lastIndex = next;
    try {
      for (; pattern?.test(piece); matches++) {
        last = next;
        next = pattern.lastIndex;
      }
    } catch {
      // V8 compiles a pattern as it uses it, and runs out of stack on one for very many values.
      this.#pattern = undefined;
    }
    return { matches, last, next };
  }

  /** What was familiar stays so, and so the pattern is made anew only as the parsed text doubles. */
  #current(): RegExp | undefined {
    if (this.#parsed >= this.#renewal) {
      this.#renewal = 2 * this.#parsed;
      const source = this.familiar();
      this.#pattern = source === undefined ? undefined : new RegExp(source, 'y');
    }
    return this.#pattern;
  }
}

import { notSupported } from '../../../contract/errors';
import { lineAt } from '../../expression/syntax/script';

/** Migration tools say in comments that some of a file's statements are not to be run. */

/** Of goose, sql-migrate, dbmate, MyBatis, dbdeploy, Play and node-pg-migrate. */
const DOWN_SECTION =
  /^[ \t]*--[- \t]*((\+goose |\+migrate |migrate:)down\b|\/\/[ \t]*@undo\b|!downs\b|down migration[ \t]*$)/im;
/** Of Liquibase. */
const CONDITION = /^[ \t]*--[ \t]*(precondition-|ignoreLines:|changeset\b.*\signore:"?true\b)/gim;

export class Directives {
  readonly #down: number;
  #conditions: number[];

  constructor(text: string) {
    const lineOf = ({ index }: RegExpExecArray) => lineAt({ text, line: 1 }, index);
    const down = DOWN_SECTION.exec(text);
    this.#down = down ? lineOf(down) : Infinity;
    this.#conditions = Array.from(text.matchAll(CONDITION), lineOf);
  }

  /** Throws if the file's own tool may not run the statement at this line. Lines come in order. */
  requireRuns(line: number): void {
    if (line > this.#down) {
      throw notSupported(
        `This statement takes the migration back, as line ${this.#down} says.`,
        'Move that section to a file of its own.',
      );
    }
    const condition = this.#conditions.find((above) => above < line);
    if (condition === undefined) return;
    this.#conditions = this.#conditions.filter((below) => below >= line);
    throw notSupported(
      `Line ${condition} decides whether this statement runs, and Lakewright cannot judge that.`,
      'Take that line out, or the statement. For a column, write IF EXISTS or IF NOT EXISTS.',
    );
  }
}

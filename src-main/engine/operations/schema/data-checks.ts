import { hasCode, LakewrightError, unsafe } from '../../../contract/errors';
import { hinted } from '../../../contract/hints';
import { warning } from '../../../contract/plans';
import type { CheckedEdit, DataEvidence } from '../../../contract/schema';
import { quotedPath } from '../../../contract/spark-quoting';
import { plural } from '../../../contract/text';
import { typeSql } from '../../expression';
import { castTests } from '../../expression/casts/loss';
import { isNull } from '../../expression/predicates';
import { columnAt } from '../../expression/tree';
import type { Evolution, EvolutionStep, TableDesign } from '../../model/evolution';
import { isInCollection, lastOf, namesOf } from '../../model/field-paths';
import { pathName, type Field, type FieldPath } from '../../model/schema';
import type { Task } from '../../util/task';
import { proofOf } from './proofs';
import type { RowRule } from './row-checks';
import type { TableData } from './table-data';
import { describeEvidence } from './wording';

const REWRITE = hinted([
  'Rewrite the column, as a commit of its own',
  { cli: ': `lakewright rewrite TABLE COLUMN TYPE`, or Review rewrite in the editor' },
  '.',
]);

/** Puts one edit to the table's rows and files. A check throws, or adds its evidence to `result`. */
export class DataChecks {
  /** Whether a check has passed that a later commit could void. */
  restsOnData = false;

  /** `design` is the draft before the edit. Without `data`, the result only says that it waits. */
  constructor(
    private readonly evolution: Evolution,
    private readonly design: TableDesign,
    private readonly data: TableData | null,
    private readonly result: CheckedEdit,
  ) {}

  /** Runs a check of the format's own. */
  async verify(step: EvolutionStep, check: (task: Task) => Promise<void>): Promise<void> {
    this.result.awaitsData = !this.data;
    await this.data?.verify([step, this.design.schema, this.design.supported], check);
    this.restsOnData = true;
  }

  async checkStillHeld(path: FieldPath): Promise<void> {
    this.result.awaitsData = !this.data;
    if (!this.data) return;
    const { holding, files } = await this.data.holders(path, 'likely');
    this.restsOnData = true;
    const hasDefault = lastOf(path).missingValue !== undefined;
    if (holding === 0 && files > 0 && !hasDefault) {
      throw unsafe(
        `No live file holds ${pathName(path)} any more, so it would come back empty.`,
        'Its files were rewritten or deleted. Restore a version from before the drop, or add a new column.',
      );
    }
    this.result.reason = `Its values are still in ${holding} of ${plural(files, 'live file')}.`;
    if (holding === files) return;
    const message = `${pathName(path)} comes back as ${hasDefault ? 'its initial default' : 'null'} in the rows of ${plural(files - holding, 'file')} written without it.`;
    this.result.notes.push(warning('partly-restored', message));
  }

  /** Inside a list or map, or with an initial default, any file that has the field counts. */
  async requireEmpty(path: FieldPath): Promise<void> {
    this.result.awaitsData = !this.data;
    if (!this.data) return;
    this.restsOnData = true;
    const condition = isNull(columnAt(path));
    const [found, unit] =
      isInCollection(path) || lastOf(path).missingValue !== undefined
        ? [(await this.data.holders(path, 'likely')).holding, 'file']
        : [(await this.#prove({ kind: 'condition', condition }))?.failing, 'row'];
    if (!found) return;
    throw unsafe(
      `${pathName(path)} has been written to, in ${plural(found, unit)}.`,
      `To drop it with those values, use DROP COLUMN ${quotedPath(namesOf(path))}.`,
    );
  }

  async #prove(rule: RowRule): Promise<DataEvidence | null> {
    this.result.awaitsData = !this.data;
    try {
      return (this.result.evidence = (await this.data?.check(this.design.schema, rule)) ?? null);
    } catch (error) {
      if (!hasCode(error, 'query-failed')) throw error;
      // The engine's message can quote a row, so it is kept with the samples and not in the reason.
      const samples = { columns: ['Error'], rows: [[error.message]] };
      const counts = { filesByStatistics: 0, filesScanned: 0, failing: 0, inexact: 0 };
      this.result.evidence = { version: null, ...counts, samples };
      throw unsafe(
        'The check stopped at a row that it could not evaluate, such as text in a cast to a number.',
        'Correct that row, or write a condition that cannot fail, as with try_cast.',
      );
    }
  }

  async checkRows(step: EvolutionStep): Promise<void> {
    const proof = proofOf(this.evolution, this.design, step);
    const evidence = proof && (await this.#prove(proof.rule));
    if (!evidence) return;
    if (evidence.failing > 0) throw proof.refusal(plural(evidence.failing, 'row'));
    const { rule } = proof;
    if (rule.kind === 'not-null') {
      await this.#requireNoDeletedNulls(rule);
      await this.#requireInEveryFile(rule.path, evidence);
    }
    this.restsOnData = true;
    this.result.reason = `${describeEvidence(evidence)} ${this.result.reason}`;
  }

  /** Readers decode a file by the schema before they leave its deleted rows out. */
  async #requireNoDeletedNulls(rule: RowRule & { kind: 'not-null' }): Promise<void> {
    const { failing = 0 } = (await this.data?.checkDeleted(this.design.schema, rule)) ?? {};
    if (failing === 0) return;
    throw unsafe(
      `${pathName(rule.path)} is null in ${plural(failing, 'deleted row')} that the files still hold, and other engines can fail to read such a file.`,
      ['Compact the table first, which leaves deleted rows out: ', { action: 'optimize' }, '.'],
    );
  }

  /** Readers reject a file that lacks a required column, even if none of its rows is live. */
  async #requireInEveryFile(path: FieldPath, { filesScanned }: DataEvidence): Promise<void> {
    if (!this.data || filesScanned === 0 || lastOf(path).missingValue !== undefined) return;
    const { holding, files } = await this.data.holders(path, 'likely');
    if (holding === files) return;
    throw unsafe(
      `${pathName(path)} is missing from ${plural(files - holding, 'live file')}, which other engines would then refuse to read.`,
      'Compact the table first.',
    );
  }

  async judgeRewrite(path: FieldPath, { type: to }: Field): Promise<void> {
    const from = lastOf(path).type;
    const change = `${typeSql(from)} to ${typeSql(to)}`;
    try {
      castTests(from, to);
    } catch (error) {
      if (!(error instanceof LakewrightError)) throw error;
      throw unsafe(
        `The format cannot change ${change} in metadata, and Lakewright knows no exact cast for it.`,
        'Add a column of the new type, and fill it with a conversion of your own.',
      );
    }
    const evidence = await this.#prove({ kind: 'cast', path, to });
    if (evidence && evidence.failing + evidence.inexact > 0) {
      const losses = [
        evidence.failing > 0 && `${plural(evidence.failing, 'row')} would not convert`,
        evidence.inexact > 0 && `${plural(evidence.inexact, 'row')} would lose precision`,
      ];
      throw unsafe(
        `From ${change}, ${losses.filter(Boolean).join(' and ')}.`,
        'Correct those rows first, or choose a type that holds them.',
      );
    }
    this.result.verdict = 'rewrite';
    this.result.reason = `The format cannot change ${change} in metadata.${evidence ? ` A rewrite would lose no value. ${describeEvidence(evidence)}` : ''}`;
    this.result.wayForward = REWRITE.hint;
    this.result.hintParts = REWRITE.hintParts;
  }
}

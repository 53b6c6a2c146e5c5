import { objectionTo } from '../../../contract/schema';
import type { SchemaEdit } from '../../../contract/schema-edits';
import { validateEdits } from '../schema/check';
import { designDifferences } from '../schema/differences';
import type { EditContext } from '../schema/table-data';
import { columnsDigest, recordsOf, resultDigest, statementDigest } from './records';

/** What a table's records say of a file's statements on it. */
export interface Progress {
  /** How many of the statements, from the first, have been applied. */
  applied: number;
  /** Something to know about those. */
  remark?: string;
  /** Whether a later migration seems to have changed what they set. */
  isSuperseded?: boolean;
  /** Why it cannot be told whether they are to be applied. */
  doubt?: string;
  /** The indexes of later statements that another version of this file has applied. */
  repeated: number[];
}

async function wouldChange(subject: EditContext, edits: SchemaEdit[]): Promise<boolean> {
  const judged = await validateEdits(subject, edits, { skipData: true });
  if (objectionTo(judged.edits)) return false;
  return designDifferences(judged.evolution.design, judged.design, []).length > 0;
}

export async function progressOf(
  subject: EditContext,
  file: string,
  statements: SchemaEdit[][],
): Promise<Progress> {
  const { design } = subject.table.evolution(subject.base);
  const [records, digests] = [recordsOf(design), statements.map(statementDigest)];
  const starts = records.filter((record) =>
    record.statements.every((statement, index) => statement === digests[index]),
  );
  const known = new Set(
    records.flatMap((record) =>
      record.file === file && !starts.includes(record) ? record.statements : [],
    ),
  );
  const progress = (applied: number, more?: Partial<Progress>): Progress => ({
    applied,
    repeated: digests.flatMap((one, index) => (index >= applied && known.has(one) ? index : [])),
    ...more,
  });

  // The longest, and among those the newest. One under this file's name is the best evidence.
  const byLength = starts.toSorted((a, b) => a.statements.length - b.statements.length);
  const record = byLength.findLast((one) => one.file === file) ?? byLength.at(-1);
  if (!record) return progress(0);
  const { length } = record.statements;
  const edits = statements.slice(0, length).flat();
  const isIntact = resultDigest(design, edits) === record.result;

  if (record.file !== file) {
    // A later migration may well repeat one whose work has since been changed. But it may also be
    // that one under a new name, so it must not take a column's values away unasked.
    const movesValues = edits.some(({ op }) => op === 'drop' || op === 'rename');
    if (!isIntact && !movesValues) return progress(0);
    const fact = `These statements were applied as ${record.file}`;
    if (await wouldChange(subject, edits))
      return progress(length, { doubt: `${fact}, and would change the table a second time.` });
    return isIntact ? progress(length, { remark: `${fact}.` }) : progress(0);
  }
  if (isIntact) return progress(length);
  const last = records.at(-1) ?? record;
  // After a restore, an earlier file may have been run again since. That explains nothing.
  const firstRun = (name: string) => records.findIndex((one) => one.file === name);
  if (firstRun(last.file) > firstRun(file) && last.columns === columnsDigest(design)) {
    const remark = `${file} was applied, and what it set has been changed since. The newest migration is ${last.file}.`;
    return progress(length, { remark, isSuperseded: true });
  }
  const doubt = `${file} was applied to this table, which is no longer as that left it.`;
  return progress(length, { doubt });
}

import { z } from 'zod';
import { takes } from './define-method';
import type { SchemaEdit } from './schema-edits';
import { quotedPath } from './spark-quoting';

/** The edits that lead from a table to the schema that someone has written down for it. */

const text = z.string().min(1);

/** `column` is a question's, and may have its table in front. A null `to` drops the column. */
export const renameAnswers = z.array(z.strictObject({ column: text, to: text.nullable() }));
export type RenameAnswer = z.infer<typeof renameAnswers>[number];

/** A column that is missing from the desired schema, which has new ones beside it. */
export interface RenameQuestion {
  /** Its path in the table today, as in SQL. */
  column: string;
  type: string;
  /** The likeliest first. */
  candidates: { name: string; type: string }[];
  /** Null while it is open. */
  answer: { to: string | null } | null;
}

export interface ProposedEdit {
  edit: SchemaEdit;
  clause: string;
  /** Why the format's rules refuse it. The rows are checked only when the script is reviewed. */
  objection: string | null;
}

export interface Proposal {
  /** As the script names the table. */
  table: string;
  questions: RenameQuestion[];
  /** None while a question is open. */
  edits: ProposedEdit[];
  /** A sentence for each difference that no edit can make. */
  unreachable: string[];
  /** A sentence for each thing that could not be compared. */
  unchecked: string[];
}

export const isOpen = ({ answer }: RenameQuestion) => answer === null;

/** The columns that the edits drop although nobody was asked, since none could be their new name. */
export function unaskedDrops({ questions, edits }: Proposal): string[] {
  return edits
    .flatMap(({ edit }) => (edit.op === 'drop' ? quotedPath(edit.column) : []))
    .filter((column) => !questions.some((question) => question.column === column));
}

/** Whether the edits, if the rows allow them, leave nothing different. */
export function isComplete({ questions, edits, unreachable }: Proposal): boolean {
  return !questions.some(isOpen) && unreachable.length === 0 && !edits.some((one) => one.objection);
}

export const desiredMethods = {
  /** For a file of CREATE TABLE statements. `schema.compare` does the same for one table. */
  'desired.propose': takes({
    /** The lake: a folder or URL, or else a catalog. */
    path: text.optional(),
    catalog: text.optional(),
    file: text,
    answers: renameAnswers,
  }).returns<Proposal[]>(),
};

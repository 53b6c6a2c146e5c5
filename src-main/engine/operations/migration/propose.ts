import type { Proposal, RenameAnswer } from '../../../contract/desired-schemas';
import { hasCode, invalidInput } from '../../../contract/errors';
import { quotedPath } from '../../../contract/spark-quoting';
import type { LakeListing, TableEntry } from '../../../contract/tables';
import { listed } from '../../../contract/text';
import { toLocation } from '../../storage/locations';
import type { Task } from '../../util/task';
import { LakeNames } from './table-names';
import { alignByName } from '../schema/alignment';
import { schemaText, tablesDeclaredIn } from '../schema/foreign-schemas';
import type { Tables } from '../tables';
import { proposeEdits } from '../schema/desired/propose';
import { Renames } from '../schema/desired/renames';

/** An answer that fits no column is a slip, and one that fits two tables would decide for both. */
function requireOneUse(answer: RenameAnswer, tables: { name: string; renames: Renames }[]): void {
  const users = tables.filter(({ renames }) => renames.used.has(answer)).map(({ name }) => name);
  if (users.length === 1) return;
  const asked = tables.flatMap(({ name, renames }) =>
    renames.questions.map(({ column }) => `${name}.${column}`),
  );
  throw users.length > 1
    ? invalidInput(
        `${answer.column} is missing from ${listed(users)}.`,
        `Put its table in front, as in ${users[0]}.${answer.column}.`,
      )
    : invalidInput(
        `${answer.column} is not a column that the file leaves out.`,
        asked.length > 0
          ? `The columns in question are ${listed(asked)}.`
          : 'Leave that answer out.',
      );
}

/** A proposal for each table that a file of DDL creates. It writes nothing. */
export async function proposeForLake(
  tables: Tables,
  listing: LakeListing,
  { file, answers }: { file: string; answers: RenameAnswer[] },
  task: Task,
): Promise<Proposal[]> {
  const { context } = tables;
  const { text, label } = await schemaText(context.storage, toLocation(file));
  const names = new LakeNames(listing);
  const asked: { entry: TableEntry; name: string; renames: Renames }[] = [];
  const proposals: Proposal[] = [];
  for (const written of tablesDeclaredIn(text, label)) {
    const sqlName = quotedPath(written.name);
    const found = await names.find(written.name).catch((error: unknown) => {
      if (hasCode(error, 'not-found')) return error.data;
      throw error;
    });
    if ('code' in found) {
      const unreachable = [`${found.message} ${found.hint ?? ''} A migration creates no table.`];
      proposals.push({ table: sqlName, questions: [], edits: [], unreachable, unchecked: [] });
      continue;
    }
    const name = names.nameOf(found);
    if (asked.some(({ entry }) => entry === found))
      throw invalidInput(`${label} creates ${name} twice.`, 'Keep one statement for it.');
    const renames = new Renames(answers, [name, found.name, sqlName]);
    asked.push({ entry: found, name, renames });
    task.report({ label: `Comparing ${name}`, fraction: null });
    const table = await tables.open(found.address, task);
    const base = await table.snapshot(undefined, task);
    const evolution = table.evolution(base);
    const declaration = evolution.following(written.stated);
    const schema = alignByName(evolution, declaration.schema, 'sql', renames.match);
    const desired = { ...written, declaration: { ...declaration, schema } };
    proposals.push(await proposeEdits({ context, table, base, task }, sqlName, desired, renames));
  }
  for (const answer of answers) requireOneUse(answer, asked);
  return proposals;
}

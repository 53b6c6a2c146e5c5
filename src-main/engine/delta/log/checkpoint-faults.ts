import type { Session } from '../../duckdb/session';
import { membersOf, type Members } from './checkpoint-source';

/**
 * The required fields of actions, each with the field that shows that a row has the action.
 * The struct itself does not: some writers fill it with nulls or zeros where there is none.
 */
const REQUIRED = {
  'add.path': 'add.size',
  'add.size': 'add.path',
  'remove.path': 'remove.deletionTimestamp',
  'remove.dataChange': 'remove.path',
  'add.deletionVector.storageType': 'add.deletionVector.cardinality',
  'add.deletionVector.pathOrInlineDv': 'add.deletionVector.cardinality',
  'add.deletionVector.sizeInBytes': 'add.deletionVector.cardinality',
  'add.deletionVector.cardinality': 'add.deletionVector.sizeInBytes',
  'domainMetadata.removed': 'domainMetadata.domain',
};

/** SQL for a field as text, which is null if it is absent or empty. */
function textOf(columns: Members, field: string): string {
  const names = field.split('.');
  const parent = names
    .slice(0, -1)
    .reduce((members, name) => membersOf(members.get(name)), columns);
  if (!parent.has(names.at(-1) ?? '')) return 'NULL';
  return `nullif(CAST(${names.map((name) => `"${name}"`).join('.')} AS VARCHAR), '')`;
}

/** The required fields that some action in a checkpoint lacks. */
export async function lackedFields(
  session: Session,
  from: string,
  columns: Members,
): Promise<string[]> {
  const tests = Object.entries(REQUIRED).map(
    ([field, sign]) =>
      `bool_or(${textOf(columns, field)} IS NULL AND ${textOf(columns, sign)} <> '0')`,
  );
  const [row = []] = await session.rows(`SELECT ${tests.join(', ')} FROM ${from}`);
  return Object.keys(REQUIRED).filter((_, index) => row[index] === true);
}

/** SQL for whether a row's logical file is also in a row with the other kind of action. */
export function hasOpposite(kind: 'add' | 'remove', from: string, columns: Members): string {
  const other = kind === 'add' ? 'remove' : 'add';
  const fields = ['path', 'deletionVector.pathOrInlineDv', 'deletionVector.offset'];
  const keyOf = (action: string) =>
    `concat_ws(' ', ${fields.map((field) => textOf(columns, `${action}.${field}`)).join(', ')})`;
  return `${keyOf(kind)} IN (
    SELECT ${keyOf(other)} FROM ${from} WHERE ${textOf(columns, `${other}.path`)} IS NOT NULL)`;
}

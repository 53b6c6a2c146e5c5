import type { RowKey } from '../../contract/tracing';
import type { EngineContext } from '../context';
import type { Session } from '../duckdb/session';
import { collectFiles } from '../model/file-sets';
import { isInteger, type Field } from '../model/schema';
import type { Snapshot } from '../model/snapshot';
import { scan } from '../scan/scan';
import type { Task } from '../util/task';
import { requireAllowed, requireColumn } from './requirements';

const SAMPLE_ROWS = 100_000;
const MOST_SINGLE_COLUMNS = 32;
const MOST_PAIRED_COLUMNS = 6;
/** Each is a pass over the whole table. */
const MOST_FULL_CHECKS = 4;

/** The indexes of the top-level fields with these identities. None unless all are there. */
export function columnsByIdentity({ schema }: Snapshot, identities: string[] = []): number[] {
  const columns = identities.map((wanted) =>
    schema.findIndex(({ identity }) => identity === wanted),
  );
  return columns.includes(-1) ? [] : columns;
}

/** The indexes of the named columns, or else of the table's identifier fields. */
export function keyColumns(snapshot: Snapshot, names: string[] | undefined): number[] {
  const { schema, rowKey } = snapshot;
  if (names === undefined) return columnsByIdentity(snapshot, rowKey);
  return [...new Set(names.map((name) => schema.indexOf(requireColumn(schema, name))))];
}

export function describeKey(snapshot: Snapshot, key: number[], source: RowKey['source']): RowKey {
  const columns = key.flatMap((index) => snapshot.schema[index]?.name ?? []);
  return { columns, source: columns.length > 0 ? source : null };
}

/** Amounts and times can be unique by chance, and are just what an update changes. */
function canIdentify({ type }: Field): boolean {
  if (type.kind === 'decimal') return type.scale === 0;
  return isInteger(type) || ['string', 'uuid', 'fixed', 'binary'].includes(type.kind);
}

function nameRank({ name }: Field): number {
  if (/^(id|key|pk|[ug]uid)$/i.test(name)) return 0;
  const isKeyLike =
    /[_ ](id|key|[ug]uid|no|number|code)$/i.test(name) || /[a-z](Id|ID|Key)$/.test(name);
  return isKeyLike ? 1 : 2;
}

/** The likeliest first. A date or a time may be the second half of a pair. */
function candidateKeys({ schema }: Snapshot): number[][] {
  const ranked = [...schema.entries()].sort(([, a], [, b]) => nameRank(a) - nameRank(b));
  const indexesOf = (test: (field: Field) => boolean, most: number) =>
    ranked.flatMap(([index, field]) => (test(field) ? [index] : [])).slice(0, most);
  const singles = indexesOf(canIdentify, MOST_SINGLE_COLUMNS);
  const firsts = singles.slice(0, MOST_PAIRED_COLUMNS);
  const times = indexesOf(({ type }) => type.kind === 'date' || type.kind === 'timestamp', 2);
  const pairs = firsts.flatMap((first, place) =>
    [...firsts.slice(place + 1), ...times].map((second) => [first, second]),
  );
  return [...singles.map((index) => [index]), ...pairs];
}

/** For each key, given as column names, whether the rows have it once each and never null. */
async function areUnique(session: Session, rows: string, keys: string[][]): Promise<boolean[]> {
  const tests = keys.map((names) => {
    const counts = [...names, `DISTINCT (${names.join(', ')})`];
    return ['count(*) > 0', ...counts.map((what) => `count(${what}) = count(*)`)].join(' AND ');
  });
  const [verdicts = []] = await session.rows(`SELECT ${tests.join(', ')} FROM (${rows})`);
  return verdicts.map((verdict) => verdict === true);
}

/** A sample rules most candidates out, and every row is read before one is suggested. */
export async function suggestKey(
  { database, storage }: EngineContext,
  snapshot: Snapshot,
  task: Task,
): Promise<RowKey> {
  const declared = keyColumns(snapshot, undefined);
  const candidates = candidateKeys(snapshot);
  if (declared.length > 0 || candidates.length === 0)
    return describeKey(snapshot, declared, 'identifier-fields');
  requireAllowed(snapshot, 'read-rows');
  const files = await collectFiles(snapshot.files(task));
  return database.withSession(task, async (session) => {
    const { sql, columns } = await scan(session, storage, files, snapshot.schema);
    const namesOf = (key: number[]) => key.map((index) => columns[index] ?? '');
    const inSample = await areUnique(
      session,
      `FROM (${sql}) LIMIT ${SAMPLE_ROWS}`,
      candidates.map(namesOf),
    );
    for (const key of candidates.filter((_, index) => inSample[index]).slice(0, MOST_FULL_CHECKS)) {
      const [isUnique] = await areUnique(session, sql, [namesOf(key)]);
      if (isUnique) return describeKey(snapshot, key, 'data');
    }
    return describeKey(snapshot, [], null);
  });
}

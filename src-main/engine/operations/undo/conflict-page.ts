import { orElse } from '../../../contract/errors';
import type { Commit } from '../../../contract/history';
import type { CellConflict, CellConflictPage, ConflictChoice } from '../../../contract/row-undo';
import { toColumn } from '../../model/columns';
import { namedField } from '../../model/schema';
import type { Page } from '../../model/snapshot';
import { scanEncoder } from '../../scan/cells';
import { requireColumn } from '../requirements';
import { keep } from '../writing/matched-rows';
import type { ComparedRows } from './compared-rows';
import { laterRows } from './later-rows';
import { cellId, MergeRules, type Choices } from './merge-rules';
import { mayChangeRows, type Step } from './reverted-step';
import { allEqual, type RowKey, type RowReader } from './row-reader';

export interface ConflictFilter extends Page {
  column?: string;
  onlyOpen?: boolean;
}

const ROW_ID = namedField('Row id', { kind: 'long' });
const UNTRACED = -1;

/** Gives a search for the listed conflicts that one commit brought about. */
async function causedBy(reader: RowReader, listed: string, key: RowKey | undefined, step: Step) {
  const { schema, session } = reader;
  const found = await session.rows(`SELECT DISTINCT subject FROM ${listed}`);
  const contested = found.flatMap(([index]) => schema[Number(index)] ?? []);
  const columns = key ? [...new Set([...(key === 'id' ? [] : key), ...contested])] : schema;
  const same = (relation: string) =>
    key ? reader.sameKey(key, relation, 'listed') : reader.sameValues(schema, relation, 'listed');
  const netOf = await laterRows(reader, step, { listed, key, columns, same });
  const hasValue = contested.map(
    (field) =>
      `WHEN ${schema.indexOf(field)} THEN ${allEqual(reader.values([field], 'net.c'), reader.values([field], 'listed.c'))}`,
  );
  // A commit set a cell if it left more rows with that key and value, and lost a row if fewer.
  const test = key
    ? `WHERE CASE subject ${hasValue.join(' ')} END GROUP BY place HAVING sum(net.surplus) > 0`
    : 'WHERE net.surplus < 0';
  return async (commit: Commit): Promise<number[] | null> => {
    const net = await netOf(commit);
    if (net === 'unknown') return null;
    if (net === 'none') return [];
    const places = await session.rows(
      `SELECT place FROM ${listed} AS listed JOIN ${net.rows} AS net ON ${same('net')} ${test}`,
    );
    return places.map(([place]) => Number(place));
  };
}

/** For each listed conflict, the newest commit that caused it. The search ends once all are found. */
async function culprits(
  reader: RowReader,
  listed: string,
  key: RowKey | undefined,
  step: Step,
): Promise<Map<number, Commit>> {
  const { task } = reader.planning;
  const found = new Map<number, Commit>();
  const wanted = await reader.session.count(`FROM ${listed}`);
  if (wanted === 0) return found;
  const placesOf = await causedBy(reader, listed, key, step);
  const commits = step.later.filter(mayChangeRows).reverse();
  for (const [done, commit] of commits.entries()) {
    task.report({ label: 'Tracing conflicts', fraction: done / commits.length });
    const places = await placesOf(commit).catch(orElse(null, 'files-missing', 'broken-table'));
    // An older commit is not named while this one may be the cause.
    if (!places) break;
    for (const place of places) if (!found.has(place)) found.set(place, commit);
    if (found.size === wanted) break;
  }
  return found;
}

export function conflictPage(
  compared: ComparedRows,
  choices: Choices,
  step: Step,
  { column, onlyOpen, offset, limit }: ConflictFilter,
): Promise<CellConflictPage> {
  return compared.read(async (reader, rows, comparison) => {
    const { schema, session } = reader;
    const { key, identity } = comparison;
    const rules = new MergeRules(reader, rows, comparison, choices);
    const { total, open, conflicts: counts } = await rules.tally();
    const only = column === undefined ? undefined : requireColumn(schema, column);
    const subjects = counts.map(({ subject }) => subject).filter((one) => one === (only ?? one));
    const candidates = subjects.map(
      (subject) =>
        `CASE WHEN ${rules.isConflict(subject)} THEN {subject: ${subject ? schema.indexOf(subject) : UNTRACED}, choice: ${rules.choice(subject)}} END`,
    );
    const keyFields = key === 'id' ? [ROW_ID] : (key ?? schema);
    const shown = reader.keyOf(key ?? schema);
    const order = `ORDER BY ${[...shown, 'label', 'subject'].join(', ')}`;
    const cells = schema.map(
      (field) => `${reader.column(field, key ? 'n' : 'a')} AS ${reader.column(field)}`,
    );
    const none = 'CAST(NULL AS STRUCT(subject INTEGER, choice VARCHAR))';
    const listed = await keep(
      session,
      'listed',
      `SELECT *, row_number() OVER (${order}) AS place FROM (
         SELECT *, conflict.subject AS subject, conflict.choice AS choice FROM (
           SELECT *, now_id AS id, ${cells.join(', ')}, unnest([${candidates.join(', ') || none}]) AS conflict FROM ${rows}
         ) WHERE conflict IS NOT NULL ${onlyOpen ? 'AND conflict.choice IS NULL' : ''}
         ${order} LIMIT ${limit} OFFSET ${offset})`,
    );
    const setBy = await culprits(reader, listed, key, step);

    const conflicts: CellConflict[] = [];
    for (const subject of subjects) {
      const sides = subject ? ['b', 'a', 'n'].map((side) => reader.column(subject, side)) : [];
      const found = await session.rows(
        `SELECT ${['place, label, choice, has_b, has_a', ...shown, ...sides].join(', ')}
         FROM ${listed} WHERE subject = ${subject ? schema.indexOf(subject) : UNTRACED}`,
      );
      for (const [place, label, choice, hasBefore, hasAfter, ...values] of found) {
        const [before, bad, now] = subject
          ? scanEncoder([subject, subject, subject])(values.slice(shown.length))
          : [];
        const commit = setBy.get(Number(place));
        conflicts[Number(place) - 1] = {
          id: cellId(String(label), subject),
          row: String(label),
          kind: !subject ? 'untraced' : !hasBefore ? 'added' : hasAfter ? 'changed' : 'removed',
          key: scanEncoder(keyFields)(values),
          column: subject?.name ?? null,
          ...(subject && { ...(hasBefore && { before }), ...(hasAfter && { bad }), now }),
          setBy: commit ? namedCommit(commit) : null,
          choice: choice as ConflictChoice | null,
        };
      }
    }
    return {
      ...{ identity, total, open, conflicts },
      keyColumns: keyFields.map(toColumn),
      columns: counts.flatMap((one) =>
        one.subject ? [{ column: toColumn(one.subject), total: one.total, open: one.open }] : [],
      ),
    };
  });
}

function namedCommit({ id, version, timestamp, operation, writer }: Commit): CellConflict['setBy'] {
  return { id, version, timestamp, operation, writer };
}

import { invalidInput, type LakewrightError } from '../../../contract/errors';
import { withParts } from '../../../contract/hints';
import { fileKey, type DataFile, type FileChanges } from '../../model/data-file';
import type { Field } from '../../model/schema';
import { briefCells, describeRow } from '../../writer/brief-rows';
import { keep } from '../writing/matched-rows';
import type { ComparedPart } from './compared-rows';
import type { KeyRange } from './key-range';
import { netRows } from './net-rows';
import type { Step } from './reverted-step';
import { allEqual, type RowKey, type RowReader } from './row-reader';

/** Finds the rows of one version in another, by key or as whole rows with their counts. */

/** A relation in the form that `ComparedPart` needs. */
export const side = (rows: string, name: string) =>
  `(SELECT *, true AS found FROM ${rows}) AS ${name}`;

/** A table of the rows in `files` that have one of the keys in the relation `keys`. */
export async function rowsWithKeys(
  reader: RowReader,
  files: DataFile[],
  key: RowKey,
  keys: string,
  columns = 'own.*',
): Promise<string> {
  return keep(
    reader.session,
    'keyed',
    `SELECT ${columns} FROM (${await reader.scan(files)}) AS own
     SEMI JOIN ${keys} AS wanted ON ${reader.sameKey(key, 'own', 'wanted')}`,
  );
}

/**
 * The refusal for the first key that several of the rows have, if there is one. `weight` is SQL for
 * how many rows each stands for, and `when` completes "Several rows have the key …".
 */
export async function repeatedKey(
  reader: RowReader,
  rows: string,
  key: Field[],
  when: string,
  weight = '1',
): Promise<LakewrightError | undefined> {
  const [repeated] = await reader.session.rows(
    `SELECT ${reader.keyOf(key).join(', ')} FROM ${rows} GROUP BY ALL HAVING sum(${weight}) > 1 ORDER BY ALL LIMIT 1`,
  );
  return (
    repeated &&
    invalidInput(
      `Several rows have the key ${describeRow(key, briefCells(key)(repeated))} ${when}, so it does not tell them apart.`,
      withParts`Nothing was changed. Name columns that are unique together with ${{ option: 'key' }}.`,
    )
  );
}

/**
 * The present rows to delete: for each value in `wanted`, as many as its `copies`. Equal rows differ
 * only in their ids, so those in the `preferred` files go first.
 */
export async function surplusRows(
  reader: RowReader,
  wanted: string,
  columns: Field[],
  search: { files: DataFile[]; preferred: DataFile[]; where?: string },
): Promise<ComparedPart> {
  const preferred = new Set(search.preferred.map(fileKey));
  const ranks = await reader.session.temporaryTable(
    'file INTEGER, is_preferred BOOLEAN',
    search.files.map((file, index) => [index, preferred.has(fileKey(file))]),
  );
  const rows = await keep(
    reader.session,
    'surplus',
    `SELECT own.* FROM (${await reader.scan(search.files, search.where)}) AS own
     JOIN (SELECT *, row_number() OVER () AS value FROM ${wanted} WHERE copies > 0) AS wanted
       ON ${reader.sameValues(columns, 'own', 'wanted')}
     JOIN ${ranks} AS ranks ON ranks.file = own.file
     QUALIFY row_number() OVER (PARTITION BY wanted.value ORDER BY is_preferred DESC, own.file, own.pos DESC) <= wanted.copies`,
  );
  return { from: side(rows, 'n'), a: 'n', n: 'n' };
}

/** One row for each of the `copies` of each row, numbered as `copy`. Only the first has its id. */
export function eachCopy(rows: string, copies: string): string {
  return `(SELECT * REPLACE (CASE WHEN copy = 0 THEN id END AS id)
    FROM (SELECT *, unnest(range(${copies})) AS copy FROM ${rows}))`;
}

/** How many rows with each of the values in `wanted` the later commits have added, on balance. */
export function laterSurplus(
  reader: RowReader,
  since: FileChanges,
  wanted: string,
  columns: Field[],
): Promise<string> {
  const join = `SEMI JOIN ${wanted} AS wanted ON ${reader.sameValues(columns, 'own', 'wanted')}`;
  return netRows(reader, since, { columns, join });
}

/** Of the `removed` rows, one for each copy, those that return and those that were loaded again. */
export async function returningRows(
  reader: RowReader,
  removed: string,
  columns: Field[],
  { parent, since }: Step,
  range: KeyRange,
): Promise<ComparedPart[]> {
  const likeness = (relation: string) => reader.likeness(columns, parent.schema, `${relation}.c`);
  const join = `SEMI JOIN ${removed} AS wanted ON ${allEqual(likeness('own'), likeness('wanted'))}`;
  const near = range.within(since);
  const isWanted = (await reader.session.count(`FROM ${removed}`)) > 0;
  const added = isWanted ? near.added : [];
  let loaded = await netRows(reader, { added, removed: [] }, { columns, join });
  // Files that later commits removed may have been vacuumed, so they are read only if they matter.
  if (near.removed.length > 0 && (await reader.session.count(`FROM ${loaded}`)) > 0)
    loaded = await netRows(reader, near, { columns, join });
  const alike = `PARTITION BY ${likeness('own').join(', ')}`;
  const totals = `SELECT * REPLACE (sum(surplus) OVER (${alike}) AS surplus) FROM ${loaded} AS own
    QUALIFY row_number() OVER (${alike}) = 1`;
  const rows = await keep(
    reader.session,
    'returning',
    `SELECT own.*, NULL AS file, NULL AS pos,
       row_number() OVER (${alike} ORDER BY own.id NULLS FIRST) <= coalesce(loaded.surplus, 0) AS is_back
     FROM ${removed} AS own LEFT JOIN (${totals}) AS loaded ON ${allEqual(likeness('own'), likeness('loaded'))}`,
  );
  return [
    { from: side(`${rows} WHERE NOT is_back`, 'b'), b: 'b' },
    { from: side(`${rows} WHERE is_back`, 'b'), b: 'b', n: 'b' },
  ];
}

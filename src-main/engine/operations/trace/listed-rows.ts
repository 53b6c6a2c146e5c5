import { filterOf } from '../../../contract/sql';
import type { EngineContext } from '../../context';
import { columnSql, FILE_COLUMN, ROW_COLUMN, sqlType } from '../../duckdb/sql';
import { collectFiles } from '../../model/file-sets';
import type { Page } from '../../model/snapshot';
import type { Lineage } from '../../model/writing';
import { ID_COLUMN, scanWithLineage } from '../../writer/lineage';
import { orderBy, selectionSql, type Sort } from '../rows';
import { Selection } from '../selection';
import { shownField } from './columns';
import type { Reader } from './reading';

/** The latest version's rows, as the grid lists them. */
export interface Listing {
  where?: string;
  sort?: Sort;
}

/** Fills a temporary table with a page of a listing: each row's `place`, `row_id`, `c0`, `c1`… */
export async function readPage(
  context: EngineContext,
  { session, storage, trace }: Reader,
  { where, sort }: Listing,
  { offset, limit }: Page,
  lineage: Lineage | undefined,
): Promise<string> {
  const { schema } = trace.head;
  const selection = new Selection(trace.head, filterOf(where), trace.zone);
  const order = orderBy(schema, sort);
  const all = await collectFiles(selection.files(session.task));
  // Positions first, so that only the files on the page are read in every column.
  const { from } = await selectionSql(context, session, selection, all);
  const found = await session.rows(
    `SELECT ${FILE_COLUMN}, ${ROW_COLUMN} ${from} ${order} LIMIT ${limit} OFFSET ${offset}`,
  );
  const numbers = [...new Set(found.map(([file]) => Number(file)))];
  const places = await session.temporaryTable(
    'place INTEGER, file INTEGER, pos BIGINT',
    found.map(([file, pos = null], place) => [place, numbers.indexOf(Number(file)), pos]),
  );
  const files = numbers.flatMap((number) => all[number] ?? []);
  const sql = await scanWithLineage(session, storage, files, schema, lineage);
  const values = trace.columns
    .slice(0, schema.length)
    .map(
      (column, index) =>
        `, CAST(scanned.${columnSql(schema, schema.slice(index, index + 1))} AS ${sqlType(shownField(column).type)}) AS c${index}`,
    );
  const table = session.freshName('page');
  await session.run(`
    CREATE TEMP TABLE ${table} AS SELECT places.place, ${ID_COLUMN} AS row_id${values.join('')}
    FROM (${sql}) AS scanned JOIN ${places} AS places
      ON places.file = scanned.${FILE_COLUMN} AND places.pos = scanned.${ROW_COLUMN}`);
  return table;
}

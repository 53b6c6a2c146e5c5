import { orElse } from '../../../contract/errors';
import type { RowSample, SampleRow } from '../../../contract/work';
import type { Session } from '../../duckdb/session';
import { unionAll } from '../../duckdb/sql';
import type { DataFile } from '../../model/data-file';
import type { Schema } from '../../model/schema';
import { scan } from '../../scan/scan';
import type { Storage } from '../../storage/storage';
import { firstRows, SAMPLE_ROWS } from '../../writer/survey';
import { PLACE, renumbered, type MatchedRows } from './matched-rows';

const IN_ORDER = `ORDER BY ${PLACE}`;

export async function sampleOf(
  session: Session,
  storage: Storage,
  schema: Schema,
  hits: MatchedRows,
  whole: DataFile[],
): Promise<RowSample> {
  const first = (sql: string, tail?: string) => firstRows(session, schema, sql, tail);
  const scanned = async (files: DataFile[]) => (await scan(session, storage, files, schema)).sql;

  async function oldRows(kind: 'deleted' | 'updated') {
    let wanted = SAMPLE_ROWS;
    const touches = hits.touches.filter((touch) => {
      const isNeeded = wanted > 0 && touch[kind] > 0;
      wanted -= touch[kind];
      return isNeeded;
    });
    if (touches.length === 0) return [];
    const rows = renumbered(await scanned(touches.map(({ file }) => file)), touches);
    const places = `FROM ${hits.positions} WHERE is_deleted = ${kind === 'deleted'} ${IN_ORDER} LIMIT ${SAMPLE_ROWS}`;
    return first(`FROM (${rows}) SEMI JOIN (${places}) USING (${PLACE})`, IN_ORDER);
  }

  /** A file that cannot be read can still be deleted whole. */
  async function wholeRows() {
    if (whole.length === 0) return [];
    return scanned(whole.slice(0, 1))
      .then(first)
      .catch(orElse([], 'broken-table', 'files-missing', 'unsupported'));
  }

  const removed = [...(await oldRows('deleted')), ...(await wholeRows())].slice(0, SAMPLE_ROWS);
  const before = await oldRows('updated');
  const after = hits.updated ? await first(hits.updated, IN_ORDER) : [];
  const inserts = hits.inserts.map(({ sql }) => sql);
  const added = inserts.length > 0 ? await first(unionAll(inserts)) : [];
  const row = (kind: SampleRow['kind'], was?: SampleRow['before'], is?: SampleRow['after']) => ({
    kind,
    before: was ?? null,
    after: is ?? null,
  });
  return {
    columns: schema.map(({ name }) => name),
    rows: [
      ...before.map((cells, index) => row('changed', cells, after[index])),
      ...removed.map((cells) => row('removed', cells)),
      ...added.map((cells) => row('added', null, cells)),
    ],
  };
}

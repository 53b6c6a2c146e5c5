import type { Session } from '../../duckdb/session';
import { columnSql, FILE_COLUMN, quoteName, sqlNames, unionAll } from '../../duckdb/sql';
import { toScalar } from '../../duckdb/values';
import { fileKey, liveRows, spellingKey, type DataFile } from '../../model/data-file';
import { isPrimitive } from '../../model/schema';
import type { ChangeKind, MarkFile, WriteTarget } from '../../model/writing';
import { groupBy, sumOf } from '../../util/collections';
import { copyFiles } from '../../writer/file-copies';
import { ID_COLUMN, VERSION_COLUMN } from '../../writer/lineage';
import { sharedPartition } from '../../writer/partitions';
import { columnList } from '../../writer/survey';
import { KIND_COLUMN, type RowWriter } from '../../writer/writer';
import {
  deletedPositions,
  keep,
  PLACE,
  renumbered,
  type MatchedRows,
  type MatchedFile,
} from './matched-rows';

/** Two bins of this size need about as much memory as one large one. */
const SMALL_BIN_BYTES = 32 * 2 ** 20;

/** Bins neighbouring files of one partition, up to `binBytes`, so that rows stay clustered. */
export function inBins<T>(items: T[], fileOf: (item: T) => DataFile, binBytes: number): T[][] {
  const bins: T[][] = [];
  const open = new Map<string, { bin: T[]; bytes: number }>();
  for (const item of items) {
    const file = fileOf(item);
    const key = JSON.stringify(file.partition()) + spellingKey(file);
    let current = open.get(key);
    if (!current || current.bytes + file.size > binBytes) {
      open.set(key, (current = { bin: [], bytes: 0 }));
      bins.push(current.bin);
    }
    current.bin.push(item);
    current.bytes += file.size;
  }
  return bins;
}

/** Which files get rows marked as deleted, and which have rows that must go to a new file. */
export function splitByWriteMode({ layout }: WriteTarget, { touches }: MatchedRows) {
  // A vector needs the file's true row count on record.
  const isMarked = ({ file, kept, deleted, updated }: MatchedFile) =>
    Boolean(layout.writeConstraints.newRowMarker) &&
    kept > 0 &&
    file.records !== null &&
    [null, kept + deleted + updated].includes(liveRows(file));
  return {
    marked: touches.filter(isMarked),
    rewritten: touches.filter((touch) => !isMarked(touch) && touch.kept + touch.updated > 0),
  };
}

/** The files that mark the matched rows of the `touches` as deleted. */
export async function markAll(
  session: Session,
  { layout }: WriteTarget,
  hits: MatchedRows,
  touches: MatchedFile[],
): Promise<MarkFile[]> {
  const marker = touches.length > 0 && layout.writeConstraints.newRowMarker?.(session.task);
  if (!marker) return [];
  for (const touch of touches) {
    session.task.signal.throwIfAborted();
    await marker.mark(touch.file, await deletedPositions(session, hits, touch));
  }
  return marker.files();
}

const bySpelling = (touches: MatchedFile[]) => groupBy(touches, ({ file }) => spellingKey(file));
const among = (touches: MatchedFile[]) =>
  `${FILE_COLUMN} IN (${touches.map(({ index }) => index).join(', ')})`;

/** With `positions`, other rows may be left out, so that files larger than the cache are not kept. */
async function scanOf(
  writer: RowWriter,
  touches: MatchedFile[],
  positions?: string,
): Promise<string> {
  const rows = renumbered(await writer.scan(touches.map(({ file }) => file)), touches);
  if (!positions || !writer.session.deferred.areIn(rows)) return rows;
  const matched = `FROM (${rows}) SEMI JOIN ${positions} USING (${PLACE})`;
  return `FROM ${await keep(writer.session, 'matched', matched)}`;
}

/** The indexes of the files from which an update may move a row to another partition. */
async function leftFiles({ session, target }: RowWriter, hits: MatchedRows): Promise<Set<number>> {
  const files = new Map(hits.touches.map(({ index, file }) => [index, file]));
  const left = new Set<number>();
  for (const { source } of target.layout.partitionFields) {
    const field = hits.changing.find(({ identity }) => identity === source[0]?.identity);
    if (!field) continue;
    const { type } = field;
    // SQL takes -0.0 for 0.0.
    if (!isPrimitive(type) || type.kind === 'float' || type.kind === 'double')
      return new Set(files.keys());
    const column = columnSql(target.schema, [field]);
    const rows = await session.rows(
      `SELECT ${FILE_COLUMN}, min(${column}), max(${column}), count(${column}) = count(*) FROM (${hits.updated}) GROUP BY 1`,
    );
    for (const [index, min = null, max = null, isFilled] of rows) {
      const before = files.get(Number(index))?.constant(field);
      const isSame = [min, max].every((bound) => toScalar(type, bound) === before);
      if (!isSame || (before !== null && !isFilled)) left.add(Number(index));
    }
  }
  return left;
}

/** An updated row keeps its id, and takes the version of the commit. */
async function rewrite(
  writer: RowWriter,
  hits: MatchedRows,
  bin: MatchedFile[],
  only: 'updated' | 'live',
  left: Set<number>,
) {
  const within = among(bin);
  const isKept = hits.updated ? 'hit.is_deleted IS NULL' : 'true';
  const { schema, layout } = writer.target;
  const changing = new Set(hits.changing.map(({ identity }) => identity));
  const values = sqlNames(schema)
    .map(quoteName)
    .map((name, index) =>
      changing.has(schema[index]?.identity ?? '')
        ? `CASE WHEN ${isKept} THEN was.${name} ELSE fresh.${name} END AS ${name}`
        : `was.${name}`,
    );
  const sql = `SELECT ${values.join(', ')}, ${ID_COLUMN}, CASE WHEN ${isKept} THEN ${VERSION_COLUMN} END AS ${VERSION_COLUMN}
    FROM (${await scanOf(writer, bin, only === 'updated' ? hits.positions : undefined)}) AS was
    LEFT JOIN (FROM ${hits.positions} WHERE ${within}) AS hit USING (${PLACE})
    ${hits.updated ? `LEFT JOIN (FROM (${hits.updated}) WHERE ${within}) AS fresh USING (${PLACE})` : ''}
    WHERE hit.is_deleted IS ${only === 'updated' ? 'FALSE' : 'NOT TRUE'}`;
  const files = bin.map(({ file }) => file);
  const mayMove = bin.some(({ index }) => left.has(index));
  const partition = mayMove ? undefined : sharedPartition(layout, files);
  await writer.put(sql, { hasLineage: true, origin: files[0], partition });
}

/** Copies the old files that already hold the result. Gives the files that are left to rewrite. */
async function copyRestored(
  writer: RowWriter,
  hits: MatchedRows,
  marked: MatchedFile[],
  rewritten: MatchedFile[],
): Promise<MatchedFile[]> {
  const found = rewritten.length > 0 ? ((await hits.findRestored?.(hits)) ?? []) : [];
  const staying = new Set(marked.map(({ file }) => fileKey(file)));
  const replaced = new Set<string>();
  await writer.twoAtOnce(
    found.filter(({ added }) => !added.some((file) => staying.has(fileKey(file)))),
    async (own, { added, removed }) => {
      if (await copyFiles(own, removed, added))
        for (const file of added) replaced.add(fileKey(file));
    },
  );
  return rewritten.filter(({ file }) => !replaced.has(fileKey(file)));
}

/** Readers use only a commit's change data if it has any, so cover whole files and inserts too. */
async function recordChanges(
  writer: RowWriter,
  hits: MatchedRows,
  whole: DataFile[],
): Promise<void> {
  const columns = columnList(writer.target.schema);
  const as = (kind: ChangeKind, from: string) =>
    `SELECT ${columns}, '${kind}' AS ${KIND_COLUMN} FROM (${from})`;
  const parts: { sql: string; origin?: DataFile }[] = [];
  for (const touches of bySpelling(hits.touches)) {
    const old = await scanOf(writer, touches, hits.positions);
    const hit = (test: string) =>
      `FROM (${old}) SEMI JOIN (FROM ${hits.positions} WHERE ${test}) USING (${PLACE})`;
    const updates = hits.updated
      ? [
          as('update_preimage', hit('NOT is_deleted')),
          as('update_postimage', `FROM (${hits.updated}) WHERE ${among(touches)}`),
        ]
      : [];
    for (const sql of [as('delete', hit('is_deleted')), ...updates])
      parts.push({ sql, origin: touches[0]?.file });
  }
  for (const files of groupBy(whole, spellingKey))
    parts.push({ sql: as('delete', await writer.scan(files)), origin: files[0] });
  parts.push(...hits.inserts.map(({ sql }) => ({ sql: as('insert', sql) })));
  for (const alike of groupBy(parts, ({ origin }) => spellingKey(origin)))
    await writer.record(unionAll(alike.map(({ sql }) => sql)), alike[0]?.origin);
}

export function needsChangeData({ layout }: WriteTarget, { touches }: MatchedRows): boolean {
  return layout.writeConstraints.changeFeed !== undefined && touches.length > 0;
}

export async function applyEdits(
  writer: RowWriter,
  hits: MatchedRows,
  whole: DataFile[],
): Promise<void> {
  const { session, target } = writer;
  const { targetBytes } = target.layout;
  const { marked, rewritten } = splitByWriteMode(target, hits);
  const bins = inBins(
    await copyRestored(writer, hits, marked, rewritten),
    ({ file }) => file,
    targetBytes,
  );
  const left = await leftFiles(writer, hits);
  const isSmall = (bin: MatchedFile[]) => sumOf(bin, ({ file }) => file.size) <= SMALL_BIN_BYTES;
  for (const bin of bins) if (!isSmall(bin)) await rewrite(writer, hits, bin, 'live', left);
  await writer.twoAtOnce(bins.filter(isSmall), (own, bin) => rewrite(own, hits, bin, 'live', left));

  for (const file of await markAll(session, target, hits, marked))
    await writer.mark(file.location, file.bytes, file.marked);
  const moved = marked.filter(({ updated }) => updated > 0);
  for (const alike of bySpelling(moved)) await rewrite(writer, hits, alike, 'updated', left);

  if (needsChangeData(target, hits)) {
    // Inserts go to both data and change data files, and need the same identity values in each.
    for (const rows of hits.inserts) rows.sql = `FROM ${await keep(session, 'new', rows.sql)}`;
    await recordChanges(writer, hits, whole);
  }
  for (const alike of groupBy(hits.inserts, ({ hasLineage }) => String(hasLineage)))
    await writer.put(unionAll(alike.map(({ sql }) => sql)), { hasLineage: alike[0]?.hasLineage });
}

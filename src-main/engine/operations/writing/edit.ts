import { LakewrightError, orElse } from '../../../contract/errors';
import type { Intent } from '../../../contract/intents';
import type { Risk } from '../../../contract/plans';
import { listed, plural } from '../../../contract/text';
import type { RowCounts, RowSample, SampleRow } from '../../../contract/work';
import type { Session } from '../../duckdb/session';
import { placesSql, unionAll } from '../../duckdb/sql';
import { dependsOnZone, parsePredicate, referencedColumns } from '../../expression';
import { isInstant } from '../../expression/casts/cast';
import type { Write } from '../../model/change';
import type { DataFile } from '../../model/data-file';
import { lastOf } from '../../model/field-paths';
import { sum, totalsOf } from '../../model/file-sets';
import { readableFields, type Schema } from '../../model/schema';
import type { WriteTarget } from '../../model/writing';
import { hasAssumedZone } from '../../scan/legacy-calendar';
import { scan } from '../../scan/scan';
import type { Storage } from '../../storage/storage';
import { sumOf } from '../../util/collections';
import { ConstraintEnforcer } from '../../writer/constraints';
import { asStored } from '../../writer/parquet-files';
import { columnList, firstRows, partitionsOf, SAMPLE_ROWS } from '../../writer/survey';
import { withBoundedSession } from '../../writer/writer';
import type { PlanningContext, Proposal } from '../plans/derivation';
import { requireAllowed } from '../requirements';
import { checkZone, type ZoneUse } from '../zones/check';
import { applyEdits, inBins, markAll, needsChangeData, splitByWriteMode } from './apply-edits';
import { proposeJob, targetOf, type Job } from './job';
import { findMatchedRows, PLACE, type FindEdits, type MatchedRows } from './matched-rows';

const IN_ORDER = `ORDER BY ${PLACE}`;
/** A change to rows: the files in which to look, and what to do to what is found there. */
export interface RowEdit extends Pick<
  Write,
  'operation' | 'predicate' | 'alteration' | 'reverts' | 'publishes'
> {
  intent: Intent;
  title: (counts: RowCounts) => string;
  /** Says what happens to the rows, in place of the usual sentence. */
  summary?: (counts: RowCounts) => string;
  /** The files that may hold rows to change. Null if the table's rows play no part. */
  files: DataFile[] | null;
  /** Whether the predicate only bounds the rows read, and must not be recorded in the commit. */
  isNarrower?: boolean;
  /** Whether rows are deleted only because others that were read remain, as in deduplication. */
  mustStay?: boolean;
  /** Whether rows are added only because they are not there, as in a revert. */
  mustStayAbsent?: boolean;
  /** Whether what happens to a row depends on that row alone. */
  isRowByRow?: boolean;
  /** Files that are removed whole, without being read. */
  whole?: DataFile[];
  source?: { bytes: number; fingerprint: string[] };
  risks?: Risk[];
  /** The change's expressions and columns, for the time zone check. */
  use: ZoneUse;
  /** Says why nothing would change. */
  whenIdle: string;
  find: FindEdits;
}

const outline = ({ touches, inserts }: MatchedRows): string[] => [
  ...touches.map(({ file, deleted, updated }) => `${file.location} -${deleted} ~${updated}`).sort(),
  ...inserts.map(({ count }) => `+${count}`),
];

function namesInstant(predicate: string, schema: Schema): boolean {
  const parsed = parsePredicate(predicate, schema);
  return (
    dependsOnZone(parsed) || referencedColumns(parsed).some((path) => isInstant(lastOf(path).type))
  );
}

function countsOf({ touches, inserts }: MatchedRows, whole: DataFile[]): RowCounts {
  return {
    added: sumOf(inserts, ({ count }) => count),
    changed: sumOf(touches, ({ updated }) => updated),
    removed: sum(
      sumOf(touches, ({ deleted }) => deleted),
      totalsOf(whole).rows,
    ),
  };
}

export function rowsText(count: number | null): string {
  return count === null ? 'rows' : plural(count, 'row');
}

function summaryOf(
  name: string,
  { summary, whole = [] }: RowEdit,
  counts: RowCounts,
  target: WriteTarget,
  hits: MatchedRows,
) {
  const { marked, rewritten } = splitByWriteMode(target, hits);
  const dropped = whole.length + hits.touches.length - marked.length - rewritten.length;
  const said = (parts: [number | null, string][]) =>
    listed(parts.filter(([count]) => count !== 0).map(([, text]) => text));
  const rows = said([
    [counts.changed, `updates ${rowsText(counts.changed)}`],
    [counts.removed, `deletes ${rowsText(counts.removed)}`],
    [counts.added, `adds ${rowsText(counts.added)}`],
  ]);
  const files = said([
    [rewritten.length, `rewrites ${plural(rewritten.length, 'file')}`],
    [marked.length, `marks rows as deleted in ${plural(marked.length, 'file')}`],
    [dropped, `drops ${plural(dropped, 'whole file')}`],
  ]);
  const lead = summary?.(counts) ?? `In ${name}, this ${rows || 'changes no rows'}.`;
  const { writeMode } = target.layout;
  const mode = writeMode && hits.touches.length > 0 ? ` The write mode is ${writeMode}.` : '';
  return `${lead}${files && ` It ${files}.`}${mode}`;
}

/** New rows are taken to be as large as the table's are, or else as they are in their source. */
async function expectation(
  { base, task }: PlanningContext,
  session: Session,
  { files, whole = [], source }: RowEdit,
  target: WriteTarget,
  hits: MatchedRows,
): Promise<Job['expected']> {
  const { targetBytes } = target.layout;
  const { marked, rewritten } = splitByWriteMode(target, hits);
  const { added, changed, removed } = countsOf(hits, whole);
  const now = await base.totals(task);
  const rowBytes = now.rows ? now.bytes / now.rows : (source?.bytes ?? 0) / (added || 1);
  const newRows = [
    ...(changed > 0 && hits.updated ? [hits.updated] : []),
    ...hits.inserts.map(({ sql }) => sql),
  ].map((sql) => `SELECT ${columnList(target.schema)} FROM (${sql})`);
  const partitions =
    newRows.length > 0 ? await partitionsOf(session, target, unionAll(newRows)) : [];

  const copiedBytes = sumOf(
    rewritten,
    ({ file, kept, updated }) => file.size * Math.min(1, (kept + updated) / (file.records ?? 1)),
  );
  const fresh = added + sumOf(marked, ({ updated }) => updated);
  const freshBytes = Math.min(fresh * rowBytes, (added === fresh && source?.bytes) || Infinity);
  const freshFiles = fresh === 0 ? 0 : Math.max(partitions.length, freshBytes / targetBytes);
  const hasFeed = needsChangeData(target, hits);
  if (hasFeed) target.layout.fields.forEach(asStored);
  const feedBytes = hasFeed ? (added + 2 * changed + (removed ?? 0)) * rowBytes : 0;
  const marks = await markAll(session, target, hits, marked);
  return {
    files: inBins(rewritten, ({ file }) => file, targetBytes).length + Math.ceil(freshFiles),
    readBytes: totalsOf([...(files ?? []), ...(hasFeed ? whole : [])]).bytes + (source?.bytes ?? 0),
    writeBytes:
      Math.ceil(copiedBytes + freshBytes + feedBytes) + sumOf(marks, ({ bytes }) => bytes.length),
    partitions,
    marked: marks.flatMap((file) => file.marked),
  };
}

async function sampleOf(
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
    const rows = await scanned(touches.map(({ file }) => file));
    const found = await session.rows(
      `SELECT ${PLACE} FROM ${hits.positions} WHERE is_deleted = ${kind === 'deleted'} ${IN_ORDER} LIMIT ${SAMPLE_ROWS}`,
    );
    const places = found.map(([file, row]) => ({
      file: touches.findIndex(({ index }) => index === Number(file)),
      row: Number(row),
    }));
    return first(`FROM (${rows}) WHERE ${placesSql(places)}`, IN_ORDER);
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

/**
 * Reads the rows that would change, and plans the commit. If the plan is applied in the same task,
 * its session stays open, and the files are written from what was found.
 */
export async function proposeEdit(planning: PlanningContext, edit: RowEdit): Promise<Proposal> {
  const { context, table, base, task } = planning;
  const { operation, predicate, alteration, reverts, files, whole = [], find } = edit;
  requireAllowed(base, 'read-rows');
  const target = await targetOf(planning, edit);
  const zoneRisks = await checkZone(planning, edit.intent, edit.use);
  const search = { files: files ?? [], schema: target.schema, find };
  const plan = async (session: Session): Promise<Job> => {
    const enforcer = new ConstraintEnforcer(target);
    const hits = await findMatchedRows(context, session, enforcer, search);
    const isKept = task.closeLater !== undefined && !hasAssumedZone(session);
    const remove = [...whole, ...hits.touches.map(({ file }) => file)];
    if (remove.length + hits.inserts.length === 0)
      throw new LakewrightError('nothing-to-change', edit.whenIdle, {
        hint: 'Nothing was changed.',
      });
    if (remove.length > 0) requireAllowed(base, 'delete');
    const counts = countsOf(hits, whole);
    const reads: Write['reads'] = files
      ? {
          kind: 'rows',
          // The conflict checker reads a predicate, and partition values, in UTC.
          predicate:
            predicate === undefined || (planning.zone && namesInstant(predicate, base.schema))
              ? null
              : predicate,
          files: [...files, ...whole],
          mustStay: edit.mustStay,
          mustStayAbsent: edit.mustStayAbsent,
        }
      : { kind: 'nothing' };
    return {
      intent: edit.intent,
      title: edit.title(counts),
      summary: summaryOf(table.name, edit, counts, target, hits),
      change: {
        ...{ operation, alteration, reverts, remove, reads, counts },
        publishes: edit.publishes,
        predicate: edit.isNarrower ? undefined : predicate,
      },
      expected: await expectation(planning, session, edit, target, hits),
      sample: await sampleOf(session, context.storage, readableFields(target.schema), hits, whole),
      risks: [...(edit.risks ?? []), ...zoneRisks, ...hits.risks],
      fingerprint: [...outline(hits), ...(edit.source?.fingerprint ?? [])],
      session: isKept ? session : undefined,
      async write(writer) {
        if (isKept) {
          for (const [field, mark] of enforcer.identityMarks)
            writer.enforcer.identityMarks.set(field, mark);
          return applyEdits(writer, hits, whole);
        }
        // This plan was derived a moment ago, so the other files hold nothing to change.
        const narrowed = edit.isRowByRow && { files: hits.touches.map(({ file }) => file) };
        const again = await findMatchedRows(context, writer.session, writer.enforcer, {
          ...search,
          ...narrowed,
        });
        if (outline(again).join('\n') !== outline(hits).join('\n')) {
          throw new LakewrightError('invalid-plan', 'The rows are not those that were reviewed.', {
            hint: 'A file has changed since. Nothing was committed. Make a new plan.',
          });
        }
        await applyEdits(writer, again, whole);
      },
    };
  };
  return proposeJob(planning, await withBoundedSession(context, task, plan, task.closeLater));
}

import { hasCode, LakewrightError, unsafe } from '../../../contract/errors';
import { partsOf, type HintOption, type HintPart } from '../../../contract/hints';
import { obstaclesIn, type FolderFinding, type FolderReport } from '../../../contract/imports';
import type { IntentOf } from '../../../contract/intents';
import { note, type Risk, warning } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import { NO_SAMPLE } from '../../../contract/work';
import type { EngineContext } from '../../context';
import type { Session } from '../../duckdb/session';
import { typeSql } from '../../expression';
import type { TableDraft } from '../../model/creation';
import type { Field, Schema } from '../../model/schema';
import type { WriteTarget, WrittenFile } from '../../model/writing';
import { readRebasedSql } from '../../scan/legacy-calendar';
import { readParquetSql } from '../../scan/parquet-schema';
import { relativeTo } from '../../storage/locations';
import { recordSkipped } from '../../storage/skipped';
import { measure } from '../../writer/parquet-files';
import { withBoundedSession } from '../../writer/writer';
import { draftAt, folderOf, type TableCreation, type NewTableContext } from '../import/new-table';
import { agree, checkIds } from './agreement';
import { readFooters, type ParquetFile } from './footers';
import { FolderFindings, listFolder } from './listing';
import { partitioningOf, wellPlaced, type Partitioning } from './partitions';

/** Reads listings and footers, and no rows. */
export async function inspectFolder(site: NewTableContext, intent: IntentOf<'convert'>) {
  const { tables, task } = site;
  const { database, storage } = tables.context;
  const folder = folderOf(site, intent);
  const findings = new FolderFindings(folder);
  const listed = await listFolder(tables, findings, task);
  const sound = await database.withSession(task, (session) =>
    readFooters(session, storage, listed, findings),
  );
  const { schema: stored, files } = agree(wellPlaced(sound, findings), findings);
  const partitioning = partitioningOf(folder, files, stored, intent.columns ?? []);
  const keys = partitioning.fields.map(({ name }) => name);
  const schema = [...stored.filter(({ name }) => !keys.includes(name)), ...partitioning.fields];
  const repeated = keys.filter((key) => stored.some(({ name }) => name === key));
  findings.about(repeated.length > 0 ? [folder] : [], {
    code: 'partition-in-file',
    needs: 'nothing',
    message: `Both the files and their folders hold ${repeated.join(', ')}.`,
    hint: 'The conversion checks that they agree.',
  });
  const isExplained = findings.all.some(({ needs }) => needs === 'never');
  findings.about(files.length === 0 && !isExplained ? [folder] : [], {
    code: 'no-files',
    needs: 'never',
    message: 'The folder holds no Parquet file that a table could adopt.',
    hint: ['For CSV or JSON Lines, use ', { action: 'newTable' }, '.'],
  });
  const tableSpec = { schema, partitioning: keys, properties: intent.properties, adopts: true };
  const location = intent.folder === undefined ? undefined : folder;
  const draft = files.length > 0 ? draftAt(site, intent.format, { ...tableSpec, location }) : null;
  if (draft) checkIds(files, draft.schema, findings);
  const { zoneless } = partitioning;
  findings.about(
    draft && !draft.layout.keepsZonelessValues && zoneless.length > 0 ? [folder] : [],
    {
      code: 'zoneless-partition',
      needs: 'never',
      message: `The folders of ${zoneless.join(', ')} name no time zone, and a table of this format needs the instant.`,
      hint: 'Give the column the type timestamp_ntz or string, which keeps the names as they are.',
    },
  );
  const report: FolderReport = {
    folder,
    files: files.length,
    rows: files.reduce((total, { records }) => total + records, 0),
    bytes: files.reduce((total, { entry }) => total + entry.size, 0),
    partitions:
      keys.length > 0
        ? new Set(files.map((file) => partitioning.valuesOf(file).map(String).join('/'))).size
        : 0,
    columns: schema.map(({ name, type }) => ({
      name,
      type: typeSql(type),
      isPartition: keys.includes(name),
    })),
    findings: findings.all,
  };
  return { report, files, partitioning, draft, skipped: findings.skipped };
}

function described({ message, paths, count }: FolderFinding): string {
  const more = count > 3 ? ` and ${count - 3} more` : '';
  return paths.length > 0 ? `${message} See ${paths.slice(0, 3).join(', ')}${more}.` : message;
}

function wayPast(obstacles: FolderFinding[]): HintPart[] {
  const final = obstacles.find(({ needs }) => needs === 'never');
  if (final) return partsOf(final);
  const options = [...new Set(obstacles.map(({ needs }) => needs as HintOption))];
  const named = options.flatMap((option) => [' and ', { option }]).slice(1);
  return ['Put that right, or go ahead with ', ...named, '.'];
}

function riskOf(finding: FolderFinding): Risk {
  const { code, needs } = finding;
  if (needs === 'nothing') return note(code, described(finding));
  const fate =
    needs === 'skipBadFiles'
      ? ' Such files stay out of the table, and a vacuum leaves them in the folder.'
      : '';
  return warning(code, described(finding) + fate);
}

/** The fields that a file has, at any depth. */
function presentIn(fields: Field[], own: Schema): Field[] {
  return fields.flatMap((field) => {
    const type = own.find(({ name }) => name === field.name)?.type;
    if (field.type.kind !== 'struct' || type?.kind !== 'struct') return type ? [field] : [];
    return [
      { ...field, type: { ...field.type, fields: presentIn(field.type.fields, type.fields) } },
    ];
  });
}

/** Refuses a file whose dates need rebasing, for a format whose readers never rebase them. */
async function requireSameDates(
  session: Session,
  { location }: ParquetFile,
  path: string,
  rebased: string,
): Promise<void> {
  const stored = await readParquetSql(session, [path]);
  const moved = await session.rows(`
    SELECT 1 FROM ${stored} AS lakewright_stored POSITIONAL JOIN ${rebased} AS lakewright_rebased
    WHERE lakewright_stored IS DISTINCT FROM lakewright_rebased LIMIT 1`);
  if (moved.length === 0) return;
  throw unsafe(
    `${location} has old dates in Spark's legacy calendar, which a table of this format would read as other dates.`,
    ['Nothing was converted. Use ', { action: 'newTable' }, ', which rebases them.'],
    { path: location },
  );
}

/** Takes statistics from the rows, as footers omit NaN and may be wrong. That also decodes them. */
async function adopted(
  { storage }: EngineContext,
  session: Session,
  file: ParquetFile,
  target: WriteTarget,
  partitioning: Partitioning,
  draft: TableDraft,
): Promise<WrittenFile> {
  const { location, entry } = file;
  const failure = (fault: string) =>
    new LakewrightError('invalid-input', `${location} ${fault}.`, {
      path: location,
      hint: 'Nothing was converted. Replace the file, or move it out of the folder.',
    });
  const path = await storage.localPath(location, { entry, signal: session.task.signal });
  const rebased = await readRebasedSql(session, path);
  const fields = presentIn(target.schema, file.shape.schema);
  const contents = await measure(session, path, fields, rebased).catch((error: unknown) => {
    throw hasCode(error, 'query-failed')
      ? failure(`is damaged inside (${error.message.split('\n')[0] ?? ''})`)
      : error;
  });
  if (contents.records !== file.records) throw failure('has changed since it was reviewed');
  if (rebased && !draft.honoursLegacyCalendar) await requireSameDates(session, file, path, rebased);
  const partition = partitioning.valuesOf(file);
  for (const [index, { name }] of partitioning.fields.entries()) {
    const column = contents.columns.find(({ path: [top] }) => top?.name === name);
    if (!column || file.records === 0) continue;
    const value = partition[index] ?? null;
    const agrees =
      value === null
        ? column.nulls === file.records
        : column.nulls === 0 &&
          [column.min, column.max].every((bound) => String(bound) === String(value));
    if (!agrees) throw failure(`holds values of ${name} other than the one that its folder names`);
  }
  return { location, size: entry.size, partition, ...contents };
}

export async function convertInPlace(
  site: NewTableContext,
  intent: IntentOf<'convert'>,
): Promise<TableCreation> {
  const { context } = site.tables;
  const { report, files, partitioning, draft, skipped } = await inspectFolder(site, intent);
  const { folder, rows, bytes } = report;
  const obstacles = obstaclesIn(report, intent);
  if (obstacles.length > 0 || !draft) {
    throw unsafe(
      `Cannot convert ${folder}. ${obstacles.map(described).join(' ')}`,
      ['Nothing was changed. ', ...wayPast(obstacles)],
      { path: folder },
    );
  }
  return {
    intent: intent.folder === undefined ? intent : { ...intent, folder },
    title: `Convert ${site.name}`,
    summary: `Makes a table of ${plural(files.length, 'Parquet file')} with ${plural(rows, 'row')}, where they lie. No data is rewritten.`,
    draft,
    partitioning: partitioning.fields.map(({ name }) => name),
    totals: { rows, bytes, files: files.length },
    work: {
      readBytes: bytes,
      writeBytes: 0,
      counts: { added: rows, changed: 0, removed: 0 },
      sample: NO_SAMPLE,
    },
    risks: [
      ...report.findings.map(riskOf),
      note(
        'plain-writers',
        'From now on, write only through the table. Files that a job merely puts in the folder are not read, and a vacuum can take them for a failed write.',
      ),
    ],
    fingerprint: files.map(
      ({ location, entry, records }) => `${relativeTo(folder, location)} ${entry.size} ${records}`,
    ),
    commit: (task) =>
      draft.commit(
        (target) =>
          withBoundedSession(context, task, async (session) => {
            const add: WrittenFile[] = [];
            for (const file of files) {
              task.report({ label: 'Gathering statistics', fraction: add.length / files.length });
              add.push(await adopted(context, session, file, target, partitioning, draft));
            }
            await recordSkipped(context.storage, folder, skipped);
            // The files are the user's own, whatever becomes of the commit.
            return { add, discard: () => Promise.resolve() };
          }),
        task,
      ),
  };
}

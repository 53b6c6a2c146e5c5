import { orElse, unsafe } from '../../../contract/errors';
import { withParts } from '../../../contract/hints';
import type { IntentOf } from '../../../contract/intents';
import { warning } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import type { Session } from '../../duckdb/session';
import type { CommitOutcome } from '../../model/commit';
import type { Schema } from '../../model/schema';
import { inferSchema, loadSource, nameKey, indexOfName } from '../../sources';
import { join } from '../../storage/locations';
import type { Storage } from '../../storage/storage';
import { sumOf } from '../../util/collections';
import { surveyRows } from '../../writer/survey';
import { withBoundedSession, withWriter, type RowWriter } from '../../writer/writer';
import { statedZoneName } from '../zones/check';
import { choiceFor, excludedBy, filesLabel, newRows, withChoices } from './columns';
import { draftAt, UNFINISHED_MARK, type TableCreation, type NewTableContext } from './new-table';

/** A vacuum of the new table would delete whatever else lay there. */
async function requireEmpty(storage: Storage, folder: string): Promise<void> {
  const children = await storage.list(folder).catch(orElse([], 'not-found'));
  const isOurs = children.some(({ name }) => name === UNFINISHED_MARK);
  if (isOurs || children.every(({ name }) => name === '.DS_Store')) return;
  throw unsafe(
    `Cannot create a table in ${folder}: the folder is not empty.`,
    withParts`Choose a new folder. To make a table of the Parquet files in this one, use ${{ action: 'convert' }}.`,
    { path: folder },
  );
}

/** The marker file lets a killed import be run again, and stops its leftovers being converted. */
async function marked(storage: Storage, folder: string, work: () => Promise<CommitOutcome>) {
  const mark = join(folder, UNFINISHED_MARK);
  await storage.write(mark, new Uint8Array(), 'create-if-absent');
  const result = await work();
  if (result.outcome !== 'unknown') await storage.delete(mark).catch(() => undefined);
  return result;
}

export async function createFromFiles(
  site: NewTableContext,
  intent: IntentOf<'create'>,
): Promise<TableCreation> {
  const {
    tables: { context },
    address,
    task,
  } = site;
  const { source, columns = [], format, properties } = intent;
  const isFolder = address.catalog === undefined;
  if (isFolder) await requireEmpty(context.storage, address.table);
  const inferred = await inferSchema(context, source, [], task);
  const chosen = withChoices(inferred.schema, columns);
  const partitioning = (intent.partitioning ?? []).map(
    (term) => chosen.find(({ name }) => nameKey(name) === nameKey(term))?.name ?? term,
  );
  const draft = draftAt(site, format, { schema: chosen, partitioning, properties, adopts: false });
  // The format may have widened a type. Ids are left out, since each draft has new ones.
  const fields = chosen.map((field) => ({
    ...field,
    type: draft.schema[indexOfName(draft.schema, field.name)]?.type ?? field.type,
  }));
  const loaded = await loadSource(context, source, fields, task, {
    excluded: excludedBy(columns),
    known: [],
    statedZone: statedZoneName(intent),
    readsOnce: partitioning.length === 0,
  });
  const rowsIn = async (session: Session, schema: Schema) => ({
    ...(await newRows(session, loaded, schema)),
    count: loaded.rows,
  });
  const { count, partitions, sample } = await withBoundedSession(context, task, async (session) =>
    surveyRows(session, draft, await rowsIn(session, draft.schema)),
  ).finally(() => loaded.requireUnchanged());
  const write = async (writer: RowWriter) => {
    const rows = await rowsIn(writer.session, writer.target.schema);
    await writer.add(rows).finally(() => loaded.requireUnchanged());
    if (sumOf(writer.written.add, ({ records }) => records) !== count)
      throw new Error('The new files hold another number of rows than was checked.');
  };
  const bytes = count === 0 ? 0 : loaded.packedBytes;
  const isOpen = (column: string) => {
    const { type, exclude } = choiceFor(columns, column) ?? {};
    return type === undefined && !exclude;
  };
  return {
    intent: { ...intent, source: loaded.source },
    title: `Create ${site.name}`,
    summary: `Creates ${site.name} with ${plural(count, 'row')} and ${plural(fields.length, 'column')} from ${filesLabel(loaded)}.`,
    draft,
    partitioning,
    totals: {
      rows: count,
      bytes,
      files: Math.max(partitions.length, Math.ceil(bytes / draft.layout.targetBytes)),
    },
    work: {
      readBytes: loaded.bytes,
      writeBytes: bytes,
      counts: { added: count, changed: 0, removed: 0 },
      sample: { columns: fields.map(({ name }) => name), rows: sample },
    },
    risks: [
      ...(count === 0
        ? [
            warning(
              'no-rows',
              `There are no rows in ${filesLabel(loaded)}, so every column is text.`,
            ),
          ]
        : []),
      ...inferred.doubts.filter(({ column }) => isOpen(column)).map(({ risk }) => risk),
      ...loaded.notes,
    ],
    fingerprint: [loaded.digest],
    commit(applying) {
      const work = () =>
        draft.commit((target) => withWriter(context, target, applying, write), applying);
      return isFolder ? marked(context.storage, address.table, work) : work();
    },
  };
}

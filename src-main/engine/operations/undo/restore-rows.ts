import { invalidInput, refuse } from '../../../contract/errors';
import { withParts } from '../../../contract/hints';
import type { IntentOf } from '../../../contract/intents';
import { warning } from '../../../contract/plans';
import { listed } from '../../../contract/text';
import { parsePredicate } from '../../expression';
import { fileKey, type DataFile, type FileChanges } from '../../model/data-file';
import type { Field } from '../../model/schema';
import type { Snapshot } from '../../model/snapshot';
import type { PlanningContext, Proposal } from '../plans/derivation';
import { requireAllowed, requireVersion } from '../requirements';
import { matching, Selection } from '../selection';
import { keep } from '../writing/matched-rows';
import { checkZone } from '../zones/check';
import { ComparedRows, type Compared } from './compared-rows';
import { byLocation, KeyRange } from './key-range';
import { eachCopy, repeatedKey, rowsWithKeys, side, surplusRows } from './matching-rows';
import { netRows } from './net-rows';
import { requireKey, requireReadable, requireShared, sharedColumns } from './old-schema';
import { merge, proposeMerged } from './propose';
import type { RowReader } from './row-reader';

type Intent = IntentOf<'restore-rows'>;

/** A restore of some rows or columns, with its names resolved. */
export interface PartialRestore {
  target: Snapshot;
  version: string;
  where: string | undefined;
  key: Field[] | undefined;
  /** The columns that go back. Those that were added since keep their values. */
  restored: Field[];
  /** Whether only cells go back, and no row comes or goes. */
  isCellsOnly: boolean;
}

const UNKEYED = warning(
  'no-key',
  'Without a key, rows are not traced. One that matched then and has since changed so that it does not match will be there in both forms.',
);

export async function resolveRestore(
  planning: PlanningContext,
  { to, where, columns, key: keyNames }: Intent,
): Promise<PartialRestore> {
  const { table, base, task } = planning;
  if (where === undefined && !columns) {
    throw invalidInput('Nothing says which rows or columns to restore.', [
      { cli: 'Add --where or --column, or leave --key out', window: 'Choose some, or go on' },
      ' to restore the whole table.',
    ]);
  }
  if (columns && !keyNames) {
    throw invalidInput(
      'Restoring a column needs a key, to find each row in the old version.',
      withParts`Name the columns that tell rows apart with ${{ option: 'key' }}.`,
    );
  }
  const target = await table.snapshot(to, task);
  const version = requireVersion(table, target);
  const key = keyNames && requireKey(planning, target, keyNames);
  const restored = columns ? requireShared(planning, target, columns) : sharedColumns(base, target);
  const both = columns && restored.find((field) => key?.includes(field));
  if (both) {
    throw invalidInput(
      `${both.name} is part of the key, so it is the same in both versions of a row.`,
      'Restore another column, or tell rows apart by other columns.',
    );
  }
  const { generated } = base.layout().writeConstraints;
  const derived = columns && restored.find((field) => generated.has(field));
  if (derived)
    throw invalidInput(`${derived.name} is generated.`, 'Restore the columns that it comes from.');
  requireReadable(planning, target, `restore rows of ${table.traits.versionNoun} ${version}`);
  return { target, version, where, key, restored, isCellsOnly: columns !== undefined };
}

interface Search extends PartialRestore {
  /** The file changes since the target, and those among them that can hold matching rows. */
  since: FileChanges;
  near: FileChanges;
  condition: string;
}

type Found = Pick<Compared, 'identity' | 'key' | 'files' | 'predicate' | 'parts'>;

async function matchingFiles(planning: PlanningContext, where?: string): Promise<DataFile[]> {
  const { files, whole } = await matching(planning, where);
  return [...files, ...whole];
}

/** Rows that are the same on both sides stay where they are. */
async function asWholeRows(reader: RowReader, search: Search): Promise<Found> {
  const { restored, near, condition: where } = search;
  const exact = await netRows(reader, near, { columns: restored, where });
  const alike = reader.likeness(restored, search.target.schema).join(', ');
  const net = `(FROM ${exact} QUALIFY sum(surplus) OVER (PARTITION BY ${alike}) <> 0)`;
  const files = byLocation(await matchingFiles(reader.planning, search.where));
  const surplus = `(SELECT *, surplus AS copies FROM ${net})`;
  return {
    identity: { by: 'whole-rows', columns: [] },
    key: undefined,
    files,
    predicate: search.where,
    parts: [
      await surplusRows(reader, surplus, restored, { files, preferred: near.added, where }),
      {
        from: side(eachCopy(`${net} WHERE surplus < 0`, '-surplus'), 'b'),
        b: 'b',
        before: (field) =>
          restored.includes(field) ? reader.column(field, 'b.c') : reader.missing(field),
      },
    ],
  };
}

async function byKey(reader: RowReader, search: Search, key: Field[]): Promise<Found> {
  const { planning, session } = reader;
  const { restored, isCellsOnly, where, version } = search;
  const columns = [...new Set([...key, ...restored])];
  const net = await netRows(reader, search.near, { columns, where: search.condition });
  // Without a filter, a row whose cells go back is among those that the old version alone has.
  const wanted = isCellsOnly && where === undefined ? 'surplus < 0' : 'true';
  const keys = await keep(
    session,
    'keys',
    `SELECT DISTINCT ${reader.keyOf(key).join(', ')} FROM ${net} WHERE ${wanted}`,
  );
  const range = await KeyRange.of(reader, keys, key);
  const holding = await range.presentFiles();
  const old = await rowsWithKeys(reader, range.earlierFiles(holding, search.since), key, keys);
  const now = await rowsWithKeys(reader, holding, key, keys);
  refuse(await repeatedKey(reader, old, key, `in ${planning.table.traits.versionNoun} ${version}`));
  refuse(await repeatedKey(reader, now, key, 'now'));

  // A commit that meanwhile changes any matching row conflicts, and not only those of these keys.
  const known = new Set(holding.map(fileKey));
  const others = where === undefined ? [] : await matchingFiles(planning, where);
  const { predicate } = range;
  return {
    identity: { by: 'key', columns: key.map(({ name }) => name) },
    key,
    files: [...holding, ...byLocation(others.filter((file) => !known.has(fileKey(file))))],
    predicate:
      where === undefined || predicate === undefined
        ? undefined
        : `(${(await matching(planning, where)).predicate ?? ''}) OR (${predicate})`,
    parts: [
      {
        from: `${side(old, 'b')} ${isCellsOnly ? '' : 'FULL'} JOIN ${side(now, 'n')} ON ${reader.sameKey(key, 'b', 'n')}`,
        ...{ b: 'b', a: 'n', n: 'n' },
        before(field) {
          const [was, is] = [reader.column(field, 'b.c'), reader.column(field, 'n.c')];
          return restored.includes(field) ? was : `CASE WHEN n.found THEN ${is} ELSE ${was} END`;
        },
      },
    ],
  };
}

/** Returns some rows, or some of their cells, to what an earlier version has. */
export async function proposeRowRestore(
  planning: PlanningContext,
  intent: Intent,
): Promise<Proposal> {
  const { table, base, files, task, zone } = planning;
  requireAllowed(base, 'read-rows');
  const restore = await resolveRestore(planning, intent);
  const { target, version, where, key, restored, isCellsOnly } = restore;
  requireAllowed(target, 'read-rows');
  const named = `${table.traits.versionNoun} ${version}`;
  const conditions = where === undefined ? [] : [parsePredicate(where, base.schema)];
  await checkZone(planning, intent, { conditions, compared: [...(key ?? []), ...restored] });

  const { filter, condition } = new Selection(base, where, zone);
  const since = await table.changedFiles(target, base, task);
  const mayMatch = (file: DataFile) => filter.keeps(file);
  const near = { added: since.added.filter(mayMatch), removed: since.removed.filter(mayMatch) };
  await files.require(table, near.removed, `restore rows of ${named}`);
  const search = { ...restore, since, near, condition };
  const compared = new ComparedRows(
    planning,
    { ...intent, to: version },
    [...since.added, ...since.removed],
    async (reader) => ({
      ...(await (key ? byKey(reader, search, key) : asWholeRows(reader, search))),
      identifying: restored,
      newerFiles: since.added,
      oldSchema: target.schema,
    }),
  );
  const merged = await merge(compared);
  const what = isCellsOnly ? listed(restored.map(({ name }) => name)) : 'rows';
  const some = isCellsOnly ? `${what} in the matching rows` : 'the matching rows';
  return proposeMerged(merged, {
    intent: { ...intent, to: version },
    title: `Restore ${what} from ${named}`,
    lead: `Restoring ${where === undefined ? what : some} of ${table.name} to ${named}`,
    source: target,
    risks: !key && merged.tally.returning > 0 ? [UNKEYED] : [],
    whenIdle: `${isCellsOnly ? 'Those cells' : 'The rows that match'} are as they were in ${named}.`,
  });
}

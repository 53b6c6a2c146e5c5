import { orElse } from '../../../contract/errors';
import type { Commit } from '../../../contract/history';
import { isEquality } from '../../model/deletes';
import type { Field } from '../../model/schema';
import { followRows } from '../trace/followed-rows';
import { Trace } from '../trace/trace';
import { KeyRange } from './key-range';
import { netRows } from './net-rows';
import { laterChanges, type Step } from './reverted-step';
import type { RowKey, RowReader } from './row-reader';

/** The rows to look for in later commits. */
interface Search {
  /** A table with their keys, or without a key, all their values. */
  listed: string;
  key: RowKey | undefined;
  /** The columns that the answer needs. */
  columns: Field[];
  /** The condition that a row of this relation is among those of `listed`. */
  same: (relation: string) => string;
}

/** `rows` are as from `netRows`. With a key, a commit that added none of them may give `none`. */
type NetOf = (commit: Commit) => Promise<{ rows: string } | 'none' | 'unknown'>;

/** Reads only the files of the commits that are asked about. */
async function byCommit(reader: RowReader, step: Step, search: Search): Promise<NetOf> {
  const { listed, key, columns, same } = search;
  const range = await KeyRange.of(reader, listed, key === 'id' ? [] : (key ?? reader.schema));
  const later = await laterChanges(reader.planning, step);
  return async ({ id }) => {
    const files = await later.get(id)?.();
    if (!files) return 'unknown';
    const changes = range.within(files);
    if ((key ? changes.added : changes.removed).length === 0) return 'none';
    const join = `SEMI JOIN ${listed} AS listed ON ${same('own')}`;
    return { rows: await netRows(reader, changes, { columns, byId: key === 'id', join }) };
  };
}

/** Reads each file once. Undefined if a column's type has changed, which a trace reads as text. */
async function allAtOnce(
  { planning, schema, session }: RowReader,
  { later }: Step,
  listed: string,
  key: Field[],
): Promise<NetOf | undefined> {
  const { table, base, context, zone, task } = planning;
  const since = later.find(({ version }) => version !== null)?.version ?? undefined;
  const trace = await Trace.open(table, base, { since, timeZone: zone?.name }, task);
  if (trace.columns.some(({ asText }) => asText)) return undefined;
  const followed = { rows: `FROM ${listed}`, columns: key.map((field) => schema.indexOf(field)) };
  const reader = { session, storage: context.storage, trace };
  const changes = await followRows(reader, followed, (step) => step > 0);
  const steps = new Map(trace.steps.map(({ commit }, step) => [commit.version, step]));
  return ({ id }) => {
    const step = steps.get(id) ?? 0;
    const rows = `(SELECT *, CASE WHEN is_after THEN 1 ELSE -1 END AS surplus FROM ${changes.table} WHERE step = ${step})`;
    return Promise.resolve(step === 0 || changes.lost.has(step) ? 'unknown' : { rows });
  };
}

/** Gives what each commit after the step did to some rows. */
export async function laterRows(reader: RowReader, step: Step, search: Search): Promise<NetOf> {
  const { listed, key = reader.schema } = search;
  // A commit of equality deletes changes every older file, so each would be read again and again.
  const traced =
    key !== 'id' && step.since.added.some(({ deletes }) => deletes.some(isEquality))
      ? await allAtOnce(reader, step, listed, key).catch(
          orElse(undefined, 'files-missing', 'broken-table'),
        )
      : undefined;
  return traced ?? byCommit(reader, step, search);
}

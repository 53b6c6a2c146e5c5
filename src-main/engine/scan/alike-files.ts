import { LRUCache } from 'lru-cache';
import type { Session } from '../duckdb/session';
import { rebasesOf, type CalendarRebase } from './legacy-calendar';
import { groupBySchema, storedColumns, type StoredColumn } from './parquet-schema';

/**
 * Most of a table's files have the very same bytes for their schema, and for their key-value
 * metadata. So DuckDB is asked about one of each kind. What it says is kept under a digest of those
 * bytes, and so cannot go stale.
 */

const KINDS_KEPT = 64;
const columnsBySchema = new LRUCache<string, StoredColumn[]>({ max: KINDS_KEPT });
/** Digests of key-value metadata that does not ask for the legacy calendar. */
const proleptic = new LRUCache<string, true>({ max: KINDS_KEPT });

interface Kind {
  /** Undefined for a single file whose footer is left to DuckDB to judge. */
  digest: string | undefined;
  sample: string;
  paths: string[];
}

async function kindsOf(session: Session, paths: string[], part: 'schema' | 'keyValues') {
  const outlines = await session.footerOutlines(paths);
  const kinds = new Map<string, Kind>();
  for (const [index, path] of paths.entries()) {
    const digest = outlines[index]?.[part];
    const kind = kinds.get(digest ?? path) ?? { digest, sample: path, paths: [] };
    kinds.set(digest ?? path, kind);
    kind.paths.push(path);
  }
  return [...kinds.values()];
}

/** The columns of each file, by path. Files that can be read together share one list. */
export async function columnsOfEach(
  session: Session,
  paths: string[],
): Promise<Map<string, StoredColumn[]>> {
  const kinds = await kindsOf(session, paths, 'schema');
  const bySample = new Map<string, StoredColumn[]>();
  for (const { digest, sample } of kinds) {
    const known = digest && columnsBySchema.get(digest);
    if (known) bySample.set(sample, known);
  }
  const unknown = kinds.map(({ sample }) => sample).filter((sample) => !bySample.has(sample));
  for (const group of unknown.length > 0 ? await groupBySchema(session, unknown) : []) {
    const columns = await storedColumns(session, group);
    for (const sample of group.paths) bySample.set(sample, columns);
  }
  const found = new Map<string, StoredColumn[]>();
  for (const kind of kinds) {
    const columns = bySample.get(kind.sample);
    if (!columns) throw new Error(`DuckDB gave no schema for ${kind.sample}.`);
    if (kind.digest) columnsBySchema.set(kind.digest, columns);
    for (const path of kind.paths) found.set(path, columns);
  }
  return found;
}

/** Gives what `rebasesOf` gives. */
export async function rebasesOfEach(
  session: Session,
  paths: string[],
  readerZone: string | undefined,
): Promise<Map<string, CalendarRebase>> {
  const kinds = (await kindsOf(session, paths, 'keyValues')).filter(
    ({ digest }) => !digest || !proleptic.get(digest),
  );
  const samples = kinds.map(({ sample }) => sample);
  const bySample = await rebasesOf(session, samples, readerZone);
  const rebases = new Map<string, CalendarRebase>();
  for (const kind of kinds) {
    const rebase = bySample.get(kind.sample);
    if (rebase) for (const path of kind.paths) rebases.set(path, rebase);
    else if (kind.digest) proleptic.set(kind.digest, true);
  }
  return rebases;
}

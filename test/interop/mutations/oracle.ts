import { randomUUID } from 'node:crypto';
import {
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { createDeltaFormat } from '../../../src-main/engine/delta';
import type { Database } from '../../../src-main/engine/duckdb/database';
import { createIcebergFormat } from '../../../src-main/engine/iceberg';
import { CatalogRegistry } from '../../../src-main/engine/iceberg/catalogs';
import { diagnose } from '../../../src-main/engine/operations/doctor/doctor';
import { Tables } from '../../../src-main/engine/operations/tables';
import { LocalStorage } from '../../../src-main/engine/storage/local';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { Driver } from '../../engine/iceberg/tables';
import { parseJsonLines, python, sorted, spark, type Row } from '../harness';
import { metadataFile } from './iceberg-documents';
import type { Mutant } from './mutants';
import type { Subject } from './tables';

const ENGINES = readFileSync(new URL('engines.py', import.meta.url), 'utf8');

/** The fields by which engines skip files. */
const SKIPPING = /stats|partition|bound|_counts|schema/i;

const ROWS_A_FILE = 3;

const LATER_FORMAT = /format version|needs reader version/;

interface Reading {
  rows?: Row[];
  fault?: string;
  /** Spark's snapshot of a Delta table, as text. */
  state?: string;
}

interface Valid {
  outcome: 'valid';
  rows: Row[];
  /** The titles of doctor's findings. */
  advice: string[];
}

type Verdict = Valid | { outcome: 'damage' | 'refused' | 'gap'; detail: string };

/** Gives a function that puts every file back as it is now, and removes any other. */
export function keepFiles(folder: string) {
  const list = () =>
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name));
  const kept = new Map(list().map((file) => [file, [readFileSync(file), statSync(file)] as const]));
  return () => {
    for (const file of list()) if (!kept.has(file)) rmSync(file);
    for (const [file, [bytes, { atime, mtime }]] of kept) {
      if (existsSync(file) && readFileSync(file).equals(bytes)) continue;
      writeFileSync(file, bytes);
      utimesSync(file, atime, mtime);
    }
  };
}

interface Questions {
  /** How many of the newest rows to filter for. That costs more than all the rest. */
  filtered: number;
}

function rowsToFilter({ field: { name } }: Mutant, rows: Row[]) {
  if (!SKIPPING.test(name)) return 1;
  // Of the commits' adds, that of the newest file is changed.
  return name.startsWith('commit.add.') ? ROWS_A_FILE : Math.max(rows.length, 1);
}

export function readInPython(subject: Subject, questions: Questions): Promise<Reading> {
  const { format, path, takesAppends } = subject;
  const [engine, at] = format === 'delta' ? ['DeltaRs', path] : ['PyIceberg', metadataFile(path)];
  const call = `judge(lambda: ${engine}(at), filtered, takesAppends)`;
  return python(`${ENGINES}\n${call}`, { at, takesAppends, ...questions });
}

/** Most changes to a Delta log leave Spark with the same snapshot, which it need not query again. */
const readingsBySnapshot = new Map<string, Reading>();

export async function readInSpark({ name, format, path }: Subject, questions: Questions) {
  // Spark's reads take the protocol and metadata from a checksum, and all else from the log.
  const variables = { path, format, replays: !name.endsWith('checksum'), ...questions };
  const ask = (call: string) => spark.python<Reading>(`${ENGINES}\n${call}`, variables);
  const query = () => ask('judge(lambda: Spark(path, format), filtered)');
  if (format === 'iceberg') return query();
  const { state, fault } = await ask('snapshot_in_spark(path, replays)');
  if (fault) return { fault };
  const key = JSON.stringify([variables, state]);
  if (!readingsBySnapshot.has(key)) readingsBySnapshot.set(key, await query());
  return readingsBySnapshot.get(key);
}

/** All but DuckDB is new each time, so that nothing is cached. */
export async function askLakewright({ path }: Subject, database: Database): Promise<Verdict> {
  const context = { storage: new LocalStorage(), database, now: Date.now, newId: randomUUID };
  const catalogs = new CatalogRegistry(context, { env: {}, confined: false });
  const formats = [createDeltaFormat(context), createIcebergFormat(context, catalogs)];
  const [tables, address] = [new Tables(context, formats), { table: path }];
  let step = 'doctor';
  try {
    const { health, findings } = await diagnose(tables, address, { deep: true }, UNATTENDED);
    if (health === 'damaged') return { outcome: 'damage', detail: findings[0].title };
    if (health === 'unchecked') return { outcome: 'gap', detail: 'Doctor gives no verdict.' };
    step = 'scan';
    const lines = await new Driver(context, await tables.open(address, UNATTENDED)).export();
    const advice = findings.map(({ title }) => title);
    return { outcome: 'valid', rows: sorted(parseJsonLines(lines)), advice };
  } catch (error) {
    // A table of a later format version may well be valid, and nobody here can judge it.
    if (error.code === 'unsupported' && LATER_FORMAT.test(error.message))
      return { outcome: 'refused', detail: error.message };
    return { outcome: 'gap', detail: `Lakewright, ${step}: ${error}` };
  } finally {
    await catalogs.close();
  }
}

/**
 * States that a specification allows, and that delta-rs or PyIceberg cannot handle. Spark, which runs
 * the reference implementation of both formats, judges them alone.
 */
const ONLY_SPARK_HANDLES = {
  delta: [
    // Per-file Statistics: each is optional. delta-rs fails to filter on text with only a minimum.
    /add\.stats\.maxValues\.note: (dropped|null)$/,
    // Consistency Between Table Metadata and Data Files: a column that a file lacks is null.
    // delta-rs wants the file to have some field of each struct.
    /\.type\.fields\[\w+\]\.name: (lengthened|borrowed)$/,
  ],
  iceberg: [
    // Schemas and Data Types: a struct has any number of fields.
    /schemas\[last\]\S*\.type\.fields(: emptied|\[\w+\]: dropped)$/,
    // No list of transforms, blob types or codecs is closed, and readers need none of these.
    /(sort-orders\S+transform|blob-metadata\S+type|compression-codec): (emptied|lengthened|borrowed)$/,
  ],
};

/** Partition Value Serialization: an empty string is null. Both engines keep it, and doctor says so. */
const NO_ENGINE_FOLLOWS = /add\.partitionValues\.region: emptied$/;

function enginesFor({ name, subject: { format } }: Mutant) {
  if (ONLY_SPARK_HANDLES[format].some((state) => state.test(name))) return { Spark: readInSpark };
  return { [format === 'delta' ? 'delta-rs' : 'PyIceberg']: readInPython, Spark: readInSpark };
}

/**
 * A table in which doctor finds no damage must be valid: every engine reads the rows that
 * Lakewright reads, and its count, filters and append agree with them. They may be other rows than
 * `before`, as when a column is renamed, but then nothing in the table may speak against them.
 */
export async function judge(mutant: Mutant, before: Valid, database: Database): Promise<Verdict> {
  const { subject } = mutant;
  const ours = await askLakewright(subject, database);
  if (ours.outcome !== 'valid') return ours;
  const doubt = ours.advice.find((title) => !before.advice.includes(title));
  if (doubt && NO_ENGINE_FOLLOWS.test(mutant.name)) return ours;
  if (doubt && !isDeepStrictEqual(ours.rows, before.rows))
    return { outcome: 'gap', detail: `The rows have changed, and this is only advice: ${doubt}` };

  const undoAppend = keepFiles(subject.path);
  const questions = { filtered: rowsToFilter(mutant, ours.rows) };
  for (const [engine, read] of Object.entries(enginesFor(mutant))) {
    const { rows, fault } = await read(subject, questions).finally(undoAppend);
    if (fault) return { outcome: 'gap', detail: `${engine}, ${fault}` };
    if (!isDeepStrictEqual(sorted(rows), ours.rows))
      return { outcome: 'gap', detail: `${engine} reads other rows than Lakewright.` };
  }
  return ours;
}

import { cpSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { spark } from '../harness';
import { checkpoint, commit, pointer } from './delta-documents';
import { jsonFile, type Document } from './fields';
import { icebergDocuments } from './iceberg-documents';

/** A table that Spark wrote, with the metadata files in which fields are changed. */
export interface Subject {
  name: string;
  format: 'delta' | 'iceberg';
  path: string;
  /** Whether delta-rs or PyIceberg can write to a table with its features. */
  takesAppends: boolean;
  documents: Document[];
}

const CREATE = `CREATE TABLE $t (id BIGINT, region STRING, day DATE, note STRING,
  amount DECIMAL(9, 2), seen TIMESTAMP, place STRUCT<height: DOUBLE>)`;

/** Three rows a file: its lowest values, nulls, and its highest values. */
const rows = (from: number, to: number, more = '') => `
  SELECT id, if(id DIV 3 % 2 = 0, 'eu', 'u s') AS region,
    date_add(DATE '2024-03-01', int(id DIV 3)) AS day, 'note ' || (n + 10) AS note,
    CAST(n + 0.25 AS DECIMAL(9, 2)) AS amount, timestamp_seconds(1700000000 + n) AS seen,
    named_struct('height', n + 0.5D) AS place ${more}
  FROM (SELECT id, if(id % 3 = 1, NULL, id) AS n FROM range(${from}, ${to}, 1, 1))`;

const run = (table: string, ...statements: string[]) =>
  spark.sql(...statements.map((statement) => statement.replaceAll('$t', table)));

/** Hadoop would refuse a changed file by its hidden checksum, which object stores do not have. */
function removeFiles(folder: string, isUnwanted = (name: string) => /^\..*\.crc$/.test(name)) {
  for (const name of readdirSync(folder, { recursive: true }))
    if (isUnwanted(basename(name))) rmSync(join(folder, name));
}

const CHECKPOINT = 3;

const DELTA_PROPERTIES = {
  plain: `'delta.checkpointInterval' = ${CHECKPOINT}`,
  featured: `'delta.checkpointInterval' = ${CHECKPOINT}, 'delta.enableDeletionVectors' = true,
    'delta.columnMapping.mode' = 'name', 'delta.enableRowTracking' = true,
    'delta.enableInCommitTimestamps' = true`,
};

export async function writeDelta(lake: string) {
  for (const [name, properties] of Object.entries(DELTA_PROPERTIES)) {
    const path = join(lake, name);
    const table = `delta.\`${path}\``;
    await run(
      table,
      `${CREATE} USING delta PARTITIONED BY (region, day) TBLPROPERTIES (${properties})`,
      `INSERT INTO $t ${rows(0, 6)}`,
    );
    await spark.python(
      `spark.sql(rows).write.format("delta").options(txnAppId="job", txnVersion=7).mode("append").save(path)`,
      { rows: rows(6, 9), path },
    );
    await run(table, 'DELETE FROM $t WHERE id = 3', `INSERT INTO $t ${rows(9, 12)}`);
    removeFiles(path);
  }
}

/**
 * A log repeats itself in commits, checkpoints and checksums, and doctor would find most changes by
 * comparing them. So each subject lacks the optional files that repeat the ones to be changed.
 */
export async function deltaSubjects(lake: string): Promise<Subject[]> {
  const isChecksum = (name: string) => name.endsWith('.crc');
  const parts = {
    commits: {
      lacks: (name) => isChecksum(name) || name.includes('checkpoint'),
      read: (files) => files.map(commit),
    },
    checkpoint: {
      lacks: (name) => isChecksum(name) || parseInt(name) < CHECKPOINT,
      read: async (files) => [
        await checkpoint(files.find((file) => file.endsWith('.parquet'))),
        pointer(files.at(-1)),
      ],
    },
    checksum: {
      lacks: () => false,
      read: (files) => [jsonFile(files.findLast(isChecksum), 'checksum')],
    },
  };
  const subjects = [];
  for (const table of Object.keys(DELTA_PROPERTIES)) {
    for (const [part, { lacks, read }] of Object.entries(parts)) {
      const name = `${table}-${part}`;
      const [path, log] = [join(lake, name), join(lake, name, '_delta_log')];
      cpSync(join(lake, table), path, { recursive: true, preserveTimestamps: true });
      removeFiles(log, lacks);
      const files = readdirSync(log).filter((file) => /^\d|^_last/.test(file));
      const documents = await read(files.sort().map((file) => join(log, file)));
      subjects.push({ name, format: 'delta', path, takesAppends: table === 'plain', documents });
    }
  }
  return subjects;
}

const ICEBERG_VERSIONS = [2, 3];

export async function writeIceberg(lake: string) {
  await spark.addIcebergCatalog('mutations', { type: 'hadoop', warehouse: lake });
  for (const version of ICEBERG_VERSIONS) {
    await run(
      `mutations.v${version}`,
      // Merging gives a manifest with both existing and added entries.
      `${CREATE} USING iceberg PARTITIONED BY (region) TBLPROPERTIES ('format-version' = ${version},
        'write.delete.mode' = 'merge-on-read', 'commit.manifest.min-count-to-merge' = 2)`,
      `INSERT INTO $t ${rows(0, 6)}`,
      'ALTER TABLE $t CREATE TAG first RETAIN 3650 DAYS',
      `INSERT INTO $t ${rows(6, 9)}`,
      'ALTER TABLE $t CREATE BRANCH audit WITH SNAPSHOT RETENTION 2 SNAPSHOTS',
      'ALTER TABLE $t ADD COLUMN units INT',
      'ALTER TABLE $t ADD PARTITION FIELD month(day)',
      'ALTER TABLE $t WRITE ORDERED BY id',
      `INSERT INTO $t ${rows(9, 12, ', int(n) AS units')}`,
      'DELETE FROM $t WHERE id = 3',
      "CALL mutations.system.compute_table_stats(table => '$t', columns => array('id'))",
      "CALL mutations.system.compute_partition_stats('$t')",
    );
    removeFiles(join(lake, `v${version}`));
  }
}

export function icebergSubjects(lake: string): Promise<Subject[]> {
  return Promise.all(
    ICEBERG_VERSIONS.map(async (version) => {
      const path = join(lake, `v${version}`);
      const documents = await icebergDocuments(path);
      return { name: `v${version}`, format: 'iceberg', path, takesAppends: version < 3, documents };
    }),
  );
}

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const START = Date.UTC(2026, 0, 5);
const SHARDS = 40;

/** The log of a Delta table that many writers share. Its data files do not exist. */
export function busyLog(path: string, commits: number, writers: number) {
  let seed = 7;
  const below = (limit: number) => (seed = (seed * 48_271) % 2_147_483_647) % limit;
  const fields = [
    { name: 'id', type: 'long', nullable: true, metadata: {} },
    { name: 'shard', type: 'string', nullable: true, metadata: {} },
  ];
  const definition = [
    {
      protocol: { minReaderVersion: 1, minWriterVersion: 7, writerFeatures: ['inCommitTimestamp'] },
    },
    {
      metaData: {
        id: 'busy',
        format: { provider: 'parquet', options: {} },
        schemaString: JSON.stringify({ type: 'struct', fields }),
        partitionColumns: ['shard'],
        configuration: { 'delta.enableInCommitTimestamps': 'true' },
      },
    },
  ];
  mkdirSync(join(path, '_delta_log'), { recursive: true });
  for (let version = 0, time = START; version < commits; version++) {
    const isRush = version % 2000 > 1400;
    const writer = Math.min(below(writers), below(writers * 2));
    const passed = below(isRush ? 2 : 30) === 0 ? 1 + below(6) : 0;
    const commitInfo = {
      inCommitTimestamp: (time += 1 + below(isRush ? 20_000 : 90_000)),
      operation: 'WRITE',
      userName: `job-${String(writer).padStart(2, '0')}`,
      isBlindAppend: true,
      readVersion: writer === 3 || version === 0 ? undefined : Math.max(0, version - 1 - passed),
    };
    const partitionValues = { shard: `s${below(isRush ? 5 : SHARDS)}` };
    const add = {
      path: `${version}.parquet`,
      size: 1,
      partitionValues,
      modificationTime: 0,
      dataChange: true,
    };
    const actions = [{ commitInfo }, ...(version === 0 ? definition : [{ add }])];
    writeFileSync(
      join(path, '_delta_log', `${String(version).padStart(20, '0')}.json`),
      actions.map((action) => `${JSON.stringify(action)}\n`).join(''),
    );
  }
}

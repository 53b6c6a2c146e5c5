import { test } from 'vitest';
import { deltaTable } from '../../support/lake';
import { createTable } from '../iceberg/tables';
import { DELTA_SCHEMA, ICEBERG_SCHEMA, randomBatches } from './random-rows';
import { checkSkipping } from './skipping-check';

const numRuns = 200;

test.each([
  [1, []],
  [2, ['s', 'flag', 'day', 'big']],
  [3, ['d', 'f', 'at', 'local', 'price']],
])(
  'skipping keeps every match in Delta table %i, partitioned by %j',
  async (seed, partitioning) => {
    const table = await deltaTable({ schema: DELTA_SCHEMA, partitioning });
    for (const rows of randomBatches(DELTA_SCHEMA, seed, partitioning)) await table.append(rows);
    await checkSkipping(table.path, { seed, numRuns });
  },
);

test.each([
  [4, []],
  [
    5,
    [
      'bucket(4, n)',
      'truncate(2, s)',
      'hour(at)',
      'month(day)',
      'bucket(3, key)',
      'd',
      'truncate(10, price)',
    ],
  ],
])(
  'skipping keeps every match in Iceberg table %i, partitioned by %j',
  async (seed, partitioning) => {
    const table = await createTable({ schema: ICEBERG_SCHEMA, partitioning });
    for (const rows of randomBatches(ICEBERG_SCHEMA, seed)) await table.append(rows);
    await checkSkipping(table.location, { seed, numRuns });
  },
);

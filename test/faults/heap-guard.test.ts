import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { transformWithOxc } from 'vite';
import { expect, test } from 'vitest';
import { tempFolder } from '../support/lake';

const GUARD = join(import.meta.dirname, '../../src-main/service/heap-guard.ts');
/** Holds a share of the heap, and makes garbage that lives long enough to be kept in it. */
const WORK = `
  import { parentPort, workerData } from 'node:worker_threads';
  let alarms = 0;
  const guard = new HeapGuard(() => alarms++);
  const mebibytes = (size) => new Array(size * 2 ** 17).fill(0.5);
  const held = Array.from({ length: workerData }, () => mebibytes(1));
  const passing = [];
  for (let round = 0; round < 30; round++) {
    passing[round % 2] = mebibytes(8);
    await new Promise((resolve) => setTimeout(resolve, 6));
    guard.check();
  }
  parentPort.postMessage({ held: held.length, alarms });`;

test.each([
  { held: 135, alarms: 0 },
  { held: 185, alarms: 1 },
])(
  'a heap of 256 MiB that holds $held among garbage is judged by what it holds',
  async (expected) => {
    const script = join(tempFolder(), 'work.mjs');
    const { code } = await transformWithOxc(readFileSync(GUARD, 'utf8'), GUARD);
    writeFileSync(script, code + WORK);
    const resourceLimits = { maxOldGenerationSizeMb: 256, maxYoungGenerationSizeMb: 48 };
    const worker = new Worker(script, { workerData: expected.held, resourceLimits });
    expect(await once(worker, 'message')).toEqual([expected]);
  },
);

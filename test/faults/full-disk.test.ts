import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { FORMATS, lived } from '../engine/maintenance/tables';
import { contents, doctorFor } from '../support/damage';
import { fillDisk } from '../support/disk.mjs';
import { tempFolder } from '../support/lake';
import { FAULT_STEP } from '../support/sweep';
import { afresh, changesTo, failureOf, pendingChange } from './changes';

const FULL = /^storage-failed: .*the disk is full/;

/** Runs `work` with room for no write, then for more, and so on until it has enough. */
async function* withEverLessFullDisk(prepare) {
  for (let room = 0; ; room += FAULT_STEP) {
    const work = await prepare();
    const disk = fillDisk(room);
    const attempt = work();
    const [{ value }] = await Promise.allSettled([attempt]);
    disk.free();
    yield { attempt, value, room };
    if (disk.wasFull()) continue;
    await attempt;
    expect(room).toBeGreaterThan(1);
    return;
  }
}

describe.each(FORMATS)('a %s table on a disk that fills at any write', (format) => {
  test.each(changesTo(format))('%s: is done or refused, and can be tried again', async (kind) => {
    const change = await pendingChange(format, kind);
    const before = contents(change.path);
    let table = doctorFor(change.path);
    let plan;
    const planned = async () => {
      plan ??= await table.plan(change.intent);
      return () => table.call('plan.apply', { plan });
    };
    for await (const { attempt, value } of withEverLessFullDisk(planned)) {
      if (value?.outcome === 'unknown') {
        expect(value.message).toMatch(/^The repair was interrupted.*the disk is full/);
      } else if (!value) {
        expect(await failureOf(attempt)).toMatch(FULL);
        // The next round is the second try.
        if (String(contents(change.path)) === String(before)) continue;
      }
      if (value?.outcome !== 'committed') {
        await change.expectWhole(table);
        expect(await table.apply(change.intent)).toMatchObject({ outcome: 'committed' });
      }
      await afresh(change.path, async (later) => {
        // Iceberg's version hint is written after the commit, and may not have fitted.
        const [finding] = await later.damage();
        if (finding?.code === 'version-hint-stale') await later.repair('lossless');
        else expect(finding).toBeUndefined();
        expect(await later.ids()).toEqual(change.after);
      });
      await table.service.close();
      change.reset();
      table = doctorFor(change.path);
      plan = undefined;
    }
  });

  test('an export or a plan leaves the older file, and nothing beside it', async () => {
    const [table, folder] = [await lived(format), tempFolder()];
    const path = join(folder, 'saved');
    const plan = await table.plan({ kind: 'restore', to: table.versions[1] });
    const exporting = (format) => () =>
      table.service.call('rows.export', { request: { address: table.address, format }, path });
    for (const save of [
      exporting('csv'),
      exporting('parquet'),
      () => table.call('plan.save', { plan, path }),
    ]) {
      writeFileSync(path, 'older');
      for await (const { attempt, value } of withEverLessFullDisk(() => save)) {
        if (!value) expect(await failureOf(attempt)).toMatch(FULL);
        expect(readFileSync(path, 'utf8') === 'older').toBe(!value);
        expect(readdirSync(folder)).toEqual(['saved']);
      }
    }
    const request = { address: table.address, format: 'jsonl' };
    expect(
      await failureOf(table.service.call('rows.export', { request, path: '/dev/full' })),
    ).toMatch(FULL);
  });

  test('can still be read, and written once there is room', async () => {
    const change = await pendingChange(format, 'data files');
    const table = doctorFor(change.path);
    const disk = fillDisk();
    try {
      expect(await table.ids()).toEqual([5, 6]);
      expect(await failureOf(table.apply(change.intent))).toMatch(FULL);
    } finally {
      disk.free();
    }
    await table.apply(change.intent);
    await change.expectDone(table);
  });
});

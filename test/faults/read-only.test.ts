import { chmodSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { FORMATS, lived } from '../engine/maintenance/tables';
import { fingerprint, tempFolder } from '../support/lake';
import { whileReadOnly } from '../support/read-only';
import { afresh, changesTo, failureOf, pendingChange } from './changes';

const DENIED = /^access-denied: .*permission denied/;

describe.each(FORMATS)('a %s table in a read-only folder', (format) => {
  test.each(changesTo(format))('%s: is refused, and no byte changes', async (kind) => {
    const { path, intent, expectWhole, expectDone } = await pendingChange(format, kind);
    for (const file of intent.source?.files ?? []) chmodSync(dirname(file), 0o755);
    const before = fingerprint(path);
    const plan = await afresh(path, (table) => table.plan(intent));
    await whileReadOnly(path, () =>
      afresh(path, async (table) => {
        const failure = await failureOf(table.call('plan.apply', { plan }));
        expect(failure).toMatch(DENIED);
        expect(failure).toContain(path);
        await expectWhole(table);
      }),
    );
    expect(fingerprint(path)).toEqual(before);
    await afresh(path, async (table) => {
      await table.call('plan.apply', { plan });
      await expectDone(table);
    });
  });

  test('an export or a plan cannot be saved in another', async () => {
    const { path: folder, address, versions } = await lived(format);
    const path = join(tempFolder(), 'saved');
    chmodSync(dirname(path), 0o555);
    await whileReadOnly(folder, () =>
      afresh(folder, async ({ service, call, plan }) => {
        const restore = await plan({ kind: 'restore', to: versions[1] });
        const request = { address, format: 'parquet' };
        expect(await failureOf(service.call('rows.export', { request, path }))).toMatch(DENIED);
        expect(await failureOf(call('plan.save', { plan: restore, path }))).toMatch(DENIED);
      }),
    );
  });
});

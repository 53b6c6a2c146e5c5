import { describe, expect, test } from 'vitest';
import { OUT_OF_MEMORY } from '../../src-main/contract/errors';
import { FORMATS } from '../engine/maintenance/tables';
import { contents, doctorFor } from '../support/damage';
import { beforeWrites } from '../support/disk.mjs';
import { afresh, changesTo, failureOf, pendingChange } from './changes';

describe.each(FORMATS)('an engine that halts as it starts to write to a %s table', (format) => {
  test.each(changesTo(format))('%s: is finished, or leaves the table as it was', async (kind) => {
    const change = await pendingChange(format, kind);
    const [before, table] = [contents(change.path), doctorFor(change.path)];
    const plan = await table.plan(change.intent);
    const undo = beforeWrites(() => table.service.halt(OUT_OF_MEMORY));
    const result = await table.call('plan.apply', { plan }).catch(({ data }) => data);
    undo();
    expect(await failureOf(table.ids())).toMatch(/^engine-stopped: .*ran out of memory/);
    if (result.outcome !== 'committed') {
      expect(result).toEqual(OUT_OF_MEMORY);
      expect(contents(change.path)).toEqual(before);
      await afresh(change.path, ({ call }) => call('plan.apply', { plan }));
    }
    await afresh(change.path, change.expectDone);
  });
});

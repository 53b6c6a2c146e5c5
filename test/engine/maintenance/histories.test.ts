import { expect, test } from 'vitest';
import { hasCode } from '../../../src-main/contract/errors';
import { idRows, tableAt } from '../../support/lake';
import { FORMATS, pastTable, retire } from './tables';

const SEEDS = Number(process.env.LAKEWRIGHT_CLEANUP_SEEDS ?? 2);
const cases = FORMATS.flatMap((format) =>
  Array.from({ length: SEEDS }, (_, index) => [format, index + 1]),
);

const unlessIdle = (error) => {
  if (!hasCode(error, 'nothing-to-change')) throw error;
};

test.each(cases)(
  '%s, seed %d: exactly the versions said to be kept still read',
  async (format, seed) => {
    let state = seed * 7919;
    const roll = (sides) => (state = (state * 48_271) % 2_147_483_647) % sides;
    const table = await pastTable(format, { properties: { 'delta.checkpointInterval': '3' } });
    const model = new Map();
    let rows = [];
    for (let id = 0, days = 22.5; days > 1; id++, days -= 1 + roll(4)) {
      const [move, region] = [id < 2 ? 0 : roll(4), ['eu', 'us'][roll(2)]];
      const [at, then] = [...model][roll(Math.max(1, model.size))] ?? [];
      if (move === 3) {
        const version = await table
          .commit(days, { kind: 'restore', at, withSchema: false })
          .catch(unlessIdle);
        if (version) model.set(version, (rows = then));
        continue;
      }
      rows = [...rows.filter((row) => move === 0 || row.region !== region), { id, region }];
      const write = move === 0 ? { rows: idRows([id], region) } : null;
      model.set(await (write ? table.write(days, write) : table.replace(days, region, [id])), rows);
    }

    const plan = await table
      .plan(retire(format, { retainHours: 24 * (7 + roll(5)) }))
      .catch(unlessIdle);
    if (plan) await table.call('plan.apply', { plan });
    await table.apply({ kind: 'vacuum', retainHours: 24 * 12 }).catch(unlessIdle);
    const fates =
      plan?.cleanup.versions.flatMap(({ fate, count }) => Array(count).fill(fate)) ?? [];
    const fresh = tableAt(table.address);
    for (const [index, [at, expected]] of [...model].entries()) {
      const found = await fresh.ids({ at }).catch(() => 'lost');
      const isLost = fates.at(index - model.size) === 'lost';
      expect(found, at).toEqual(isLost ? 'lost' : expected.map(({ id }) => id));
    }
    expect(await fresh.ids()).toEqual(rows.map(({ id }) => id));
  },
);

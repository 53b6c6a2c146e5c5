import { expect, test } from 'vitest';
import { idRows } from '../../support/lake';
import { moment, outcomesOf, wholeLake } from '../../support/whole-lake';

const SEEDS = Number(process.env.LAKEWRIGHT_LAKE_SEEDS ?? 3);
const POLICIES = ['refuse', 'refuse', 'keep', 'override'];

/** The Lehmer generator, which gives a whole number below `bound`. */
function randomFrom(seed: number) {
  let state = (seed * 7919 + 104_729) % 2_147_483_647;
  return (bound: number) => (state = (state * 48_271) % 2_147_483_647) % bound;
}

test.each(Array.from({ length: SEEDS }, (_, index) => index + 1))(
  'a job among other writers is reverted whole and once, or refused: seed %i',
  async (seed) => {
    const random = randomFrom(seed);
    const lake = wholeLake();
    const format = random(2) === 0 ? 'delta' : 'iceberg';
    const table = await lake.table(format, 'a', [], { partitioning: ['id'] });
    const rows = new Map([1, 2].map((id) => [id, 'a']));
    await table.write({ rows: idRows([1, 2], 'a') });
    const since = await moment();
    const first = new Map(rows);
    const writers = new Map([1, 2, 3].map((id) => [id, new Set<string>()]));
    const story = [];
    for (let step = 0; step < 6; step++) {
      const [id, writer] = [1 + random(3), (step + Number(random(5) === 0)) % 2 ? 'other' : 'bad'];
      const choices = ['a', 'b', 'c', undefined].filter((one) => one !== rows.get(id));
      const value = choices[random(choices.length)];
      const deleteWhere = rows.has(id) ? `id = ${id}` : undefined;
      await table.write({ rows: value ? idRows([id], value) : [], deleteWhere, writer });
      if (value) rows.set(id, value);
      else rows.delete(id);
      writers.get(id).add(writer);
      story.push(`${writer} ${id}=${value}`);
    }
    const keys = random(2) === 0 ? [{ table: 'a', column: 'id' }] : undefined;
    const request = { kind: 'revert', writer: 'bad', since, keys, onConflict: POLICIES[random(4)] };
    const told = JSON.stringify([format, story, keys, request.onConflict]);

    const plan = await lake.plan(request);
    const [{ state, error }] = plan.tables;
    if (state === 'blocked') {
      const isShared = [...writers.values()].some(({ size }) => size === 2);
      const isSettled = keys && request.onConflict !== 'refuse';
      expect(isShared && !isSettled, `${told} ${error.message}`).toBe(true);
      return;
    }
    if (state === 'changes') {
      const result = await lake.apply(plan);
      expect(new Set(outcomesOf(result).flat()), `${told} ${JSON.stringify(result)}`).toEqual(
        new Set(['committed']),
      );
    }
    const cells = await table.cells();
    for (const [id, own] of writers) {
      const wanted = (own.has('other') ? rows : first).get(id);
      const found = cells.filter(([one]) => Number(one) === id).map(([, value]) => value);
      if (own.size < 2) expect(found, told).toEqual(wanted ? [wanted] : []);
    }
    expect((await lake.plan(request)).tables[0].state, told).toMatch(/undone|unchanged/);
  },
);

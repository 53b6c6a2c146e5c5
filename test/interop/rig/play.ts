import { onTestFailed, onTestFinished, test, vi } from 'vitest';
import { expectOurRows, expectSparkToAgree, expectStreamToResume } from './checks';
import { randomFrom, type Random } from './random';
import type { Recipe } from './recipes';
import { Subject } from './subject';
import { append, writesFor } from './writes';

const MONTH = 30 * 24 * 3_600_000;

const DEFAULT_SEEDS = import.meta.env.MODE === 'campaign' ? '1-200' : '1-4';

/** Such as `1-200` or `7,12`. */
function seeds(ranges = process.env.LAKEWRIGHT_RIG_SEEDS ?? DEFAULT_SEEDS) {
  return ranges.split(',').flatMap((range) => {
    const [first, last = first] = range.split('-').map(Number);
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  });
}

async function play(recipe: Recipe, random: Random) {
  let offset = 0;
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => new Date().getTime() + offset);
  onTestFinished(() => clock.mockRestore());
  const table = new Subject(recipe, random);
  onTestFailed(() => console.log([JSON.stringify(recipe), ...table.story].join('\n')));

  await table.fill();
  await expectOurRows(table);
  for (const write of writesFor(table)) {
    if (table.rows.length < 6) await append(table);
    await write(table);
  }
  await expectOurRows(table);
  await expectSparkToAgree(table);

  // Clean-up leaves whatever is recent.
  offset = MONTH;
  if (recipe.format === 'iceberg') await table.write({ kind: 'expire' });
  await table.write({ kind: 'vacuum' });
  await expectStreamToResume(table);
}

export function testSeeds(recipeFor: (random: Random) => Recipe) {
  test.each(seeds())('our writes change only what was planned: seed %i', (seed) => {
    const random = randomFrom(String(seed));
    return play(recipeFor(random), random);
  });
}

import { describe, expect, test } from 'vitest';
import { evolving } from '../../support/evolving';
import { EVOLVING_DDL, RandomEvolution } from '../../support/random-evolution';

const SEEDS = Array.from({ length: Number(process.env.LAKEWRIGHT_SEEDS ?? 2) }, (_, n) => n + 1);

describe.each(['delta', 'iceberg'])('%s', (format) => {
  test.each(SEEDS)('random edits and appends read as the model says (seed %i)', async (seed) => {
    const table = await evolving(format, EVOLVING_DDL);
    const story = new RandomEvolution(table, seed);
    for (let step = 0; step < 16; step++) {
      await story.step();
      expect(await table.rows(), story.log.join('\n')).toEqual(story.expected);
    }
  });
});

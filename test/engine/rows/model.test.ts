import { describe, expect, test } from 'vitest';
import { inOrder, KINDS, ModelRun } from '../../support/row-model';

const SEEDS = Number(process.env.LAKEWRIGHT_MODEL_SEEDS ?? 1);

describe.each(Object.keys(KINDS))('random changes to %s', (kind) => {
  const seeds = Array.from({ length: SEEDS }, (_, index) => (index + 1) * 7919 + kind.length);

  test.each(seeds)('leave every retained version as the model has it (seed %i)', async (seed) => {
    const run = await ModelRun.play(kind, seed);
    expect(run.done.length).toBeGreaterThan(7);
    expect(run.done.at(-1)).toMatch(/vacuum|expire/);
    expect(run.versions.size).toBeGreaterThan(2);
    for (const [version, rows] of run.versions)
      expect(inOrder(await run.read(version)), `version ${version}`).toEqual(inOrder(rows));
    for (let tries = 0; tries < 4; tries++) {
      const [where, matches] = run.condition();
      expect(inOrder(await run.read(undefined, where)), where).toEqual(
        inOrder(run.rows.filter(matches)),
      );
    }
  });
});

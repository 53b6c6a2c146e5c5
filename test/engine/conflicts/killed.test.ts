import { expect, test } from 'vitest';
import { emptyTables, ourWriter } from '../../support/writers';

const A_PROCESS_FOR_EACH_STEP = 600_000;
const write = ourWriter();

test.each(Object.keys(emptyTables))(
  '%s: a writer killed at each step of a commit leaves the old version or the new one',
  async (kind) => {
    const table = await emptyTables[kind]();
    // Up to its metadata file, a commit through a catalog takes the same steps as one in a folder.
    const from = kind === 'Iceberg in SQLite' ? '.metadata.json' : undefined;
    const overwrite = (id, fatalStep?) =>
      write({ address: table.address, ids: [id], deleteWhere: 'true', fatalStep, from });
    await overwrite(0);
    const left = new Set();
    let current = 0;
    // Each writer also has to commit among the debris of those before it.
    for (let step = 0; ; step++) {
      const id = step + 1;
      const { signal } = await overwrite(id, step);
      const ids = await table.ids();
      expect(await table.call('table.status')).toMatchObject({ damage: null });
      if (signal === null) {
        expect(ids).toEqual([id, id]);
        break;
      }
      expect(
        [
          [current, current],
          [id, id],
        ],
        `step ${step}`,
      ).toContainEqual(ids);
      left.add(ids[0] === id ? 'new' : 'old');
      [current] = ids;
    }
    expect([...left]).toEqual(['old', 'new']);
  },
  A_PROCESS_FOR_EACH_STEP,
);

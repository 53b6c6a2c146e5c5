import { describe, expect, test } from 'vitest';
import { tempFolder, testContext } from '../../support/lake';
import { randomFrom } from '../rig/random';
import { DoesNotFit } from './fields';
import { mutantsOf, type Mutant } from './mutants';
import { askLakewright, judge, keepFiles } from './oracle';
import { deltaSubjects, icebergSubjects, writeDelta, writeIceberg } from './tables';

const DAY = 24 * 3_600_000;
const ROWS = 11;

/** A regular expression for the names of the mutants to run. Without one, a sample runs. */
const WANTED =
  process.env.LAKEWRIGHT_MUTATIONS ??
  (process.env.npm_lifecycle_event === 'test:mutations' ? '' : undefined);

const FORMATS = {
  Delta: { write: writeDelta, subjectsIn: deltaSubjects, sampleSize: 16 },
  Iceberg: { write: writeIceberg, subjectsIn: icebergSubjects, sampleSize: 24 },
};

/** Each mutant draws its own place, so that a new field leaves the rest of the sample as it is. */
function chosen(mutants: Mutant[], sampleSize: number) {
  if (WANTED !== undefined) return mutants.filter(({ name }) => new RegExp(WANTED).test(name));
  const place = ({ name }: Mutant) => randomFrom(name).below(2 ** 30);
  return mutants.toSorted((left, right) => place(left) - place(right)).slice(0, sampleSize);
}

describe.each(Object.entries(FORMATS))('%s', (_, { write, subjectsIn, sampleSize }) => {
  const options = WANTED === undefined ? {} : { timeout: DAY };

  test('a table with one changed field is found damaged, or is valid', options, async () => {
    const [lake, { database }] = [tempFolder(), testContext()];
    await write(lake);
    const subjects = await subjectsIn(lake);

    // Otherwise doctor could pass by finding the same damage in every mutant.
    const unchanged = new Map();
    for (const subject of subjects) {
      const restore = keepFiles(subject.path);
      for (const document of subject.documents) await document.write(document.records);
      const verdict = await askLakewright(subject, database).finally(restore);
      expect(verdict.detail ?? verdict.rows.length, `${subject.name}, rewritten`).toBe(ROWS);
      unchanged.set(subject, verdict);
    }

    const gaps = [];
    for (const mutant of chosen(mutantsOf(subjects), sampleSize)) {
      const { name, subject, field, change } = mutant;
      const restore = keepFiles(subject.path);
      try {
        await field.document.write(change(field.document.records));
        const verdict = await judge(mutant, unchanged.get(subject), database);
        if (verdict.outcome === 'gap') gaps.push(`${name}. ${verdict.detail}`);
        if (WANTED !== undefined) console.log(`${name}. ${verdict.outcome}`, verdict.detail ?? '');
      } catch (error) {
        if (!(error instanceof DoesNotFit)) throw error;
      } finally {
        restore();
      }
    }
    expect(gaps).toEqual([]);
  });
});

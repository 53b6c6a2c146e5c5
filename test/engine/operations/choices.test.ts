import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { DeltaRepairableTable } from '../../../src-main/engine/delta/doctor/repairable-table';
import { collectFiles } from '../../../src-main/engine/model/file-sets';
import { deltaHistory, doctorFor } from '../../support/damage';
import { tempFolder } from '../../support/lake';

const choosing = (...choose) => ({ kind: 'repair', accept: 'inferred', choose });

/**
 * A table of four files, whose format claims that a lost commit leaves three histories. What is
 * tested is the shared flow, which must not depend on how a format infers them.
 */
async function ambiguous() {
  const table = await deltaHistory();
  await table.add([7, 70], 'us');
  const common = await table.add([1, 2]);
  const old = await table.add([3, 4, 5]);
  const fresh = await table.add([2, 5, 6]);
  const without = { append: [], rewrite: [old], nothing: [fresh] };
  const gradeOf = (name) => (name === 'nothing' ? 'lossy' : 'inferred');
  const { examine } = DeltaRepairableTable.prototype;
  const spy = vi.spyOn(DeltaRepairableTable.prototype, 'examine');
  onTestFinished(() => spy.mockRestore());
  spy.mockImplementation(async function (options) {
    const found = await examine.call(this, options);
    const chosen = options.choose.find((name) => name in without);
    const live = await collectFiles(found.repairedState.files(options.task));
    const problem = {
      code: 'commit-empty',
      severity: 'damage',
      title: 'Commit 4 is empty',
      location: table.commitPath(4),
      evidence: [],
      affects: [{ engines: ['Spark', 'Trino'], effect: 'Cannot open the table.' }],
      essential: true,
      fix: chosen ? { grade: gradeOf(chosen), summary: 'Rebuild it.' } : null,
      choice: {
        timeline: [{ time: '2024-01-01T00:00:00Z', kind: 'unnamed', path: common, label: 'Rows' }],
        histories: Object.keys(without).map((name) => ({
          name,
          title: `It was ${name}`,
          grade: gradeOf(name),
          evidence: [],
          traces: [],
        })),
      },
    };
    async function* files() {
      yield live.filter(({ location }) => !without[chosen].includes(location));
    }
    const { version, schema } = found.repairedState;
    return {
      ...found,
      problems: [problem],
      repairedState: chosen ? { version, schema, files } : null,
    };
  });
  return doctorFor(table.path);
}

test('each history has its true rows, and nothing is planned until one is chosen', async () => {
  const doctor = await ambiguous();
  const [{ choice, repairs }] = await doctor.damage();
  expect(repairs).toEqual([]);
  expect(choice.histories.map(({ name, rows }) => [name, rows])).toEqual([
    ['append', 10],
    ['rewrite', 7],
    ['nothing', 7],
  ]);
  await expect(doctor.plan({ kind: 'repair', accept: 'lossy' })).rejects.toMatchObject({
    code: 'nothing-to-change',
    message: expect.stringContaining('3 histories fit'),
  });
});

test('a disputed row is counted in the files that all histories share too', async () => {
  const doctor = await ambiguous();
  const { groups, ...rest } = await doctor.call('doctor.disputedRows', { history: 'rewrite' });
  expect(rest).toEqual({
    histories: ['append', 'rewrite', 'nothing'],
    assumed: [],
    columns: ['id', 'region'],
    rows: 5,
  });
  const ids = ({ sample }) => sample.map(([id]) => Number(id)).sort();
  expect(groups.map((group) => [group.copies, group.rows, ids(group)])).toEqual([
    [[1, 0, 1], 2, [3, 4]],
    [[2, 2, 1], 1, [2]],
    [[2, 1, 1], 1, [5]],
    [[1, 1, 0], 1, [6]],
  ]);
});

test.each([
  [['merge'], 'The histories that fit are append, rewrite and nothing.'],
  [['append', 'rewrite'], 'rule each other out'],
  [['nothing'], 'graded lossy'],
])('choosing %j is refused', async (names, message) => {
  await expect((await ambiguous()).plan(choosing(...names))).rejects.toMatchObject({
    code: 'invalid-input',
    message: expect.stringContaining(message),
  });
});

test('a plan records its choice, and its file cannot make that choice', async () => {
  const doctor = await ambiguous();
  const plan = await doctor.plan(choosing('rewrite'));
  expect(plan.risks[0].message).toMatch(/You chose: It was rewrite.*\(append\).*\(nothing\)/);
  const path = join(tempFolder(), 'plan.json');
  await doctor.call('plan.save', { plan, path });
  const load = (consent) => doctor.call('plan.load', { path, consent });
  await expect(load({ accept: 'lossy' })).rejects.toMatchObject({
    data: { hint: expect.stringContaining('with --choose rewrite.') },
  });
  await expect(load({ choose: ['append'] })).rejects.toMatchObject({ code: 'invalid-plan' });
  expect(await load({ choose: ['rewrite'] })).toMatchObject({ conflict: null });
});

test("a newer release's journal stops repairs, and is not taken for garbage", async () => {
  const table = await deltaHistory();
  await table.add([1]);
  const doctor = doctorFor(table.path);
  const spoil = () => writeFileSync(table.inLog('_last_checkpoint'), '{');
  spoil();
  await doctor.repair();
  const [{ id }] = (await doctor.diagnose()).repairs;
  const path = join(table.path, '_lakewright/repairs', id, 'journal.json');
  writeFileSync(
    path,
    JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), formatVersion: 2 }),
  );

  const newer = { code: 'unsupported', message: expect.stringContaining('newer Lakewright') };
  expect(await doctor.diagnose()).toMatchObject({ health: 'unchecked', obstacles: [newer] });
  spoil();
  expect(await doctor.damage()).toHaveLength(1);
  for (const intent of [{ kind: 'repair', accept: 'lossy' }, { kind: 'undo-repair' }])
    await expect(doctor.plan(intent)).rejects.toMatchObject(newer);
});

test('a repair that gives other rows than its plan is reported as damage', async () => {
  const doctor = await ambiguous();
  const plan = await doctor.plan(choosing('rewrite'));
  // The stand-in's fix has no steps, so the table keeps the file that the history replaces.
  const claimed = vi.mocked(DeltaRepairableTable.prototype.examine);
  const standIn = claimed.getMockImplementation();
  claimed.mockReset().mockImplementationOnce(standIn);
  const { repair } = await doctor.call('plan.apply', { plan });
  expect(repair.remaining).toMatchObject([
    { code: 'repair-mismatch', evidence: ['The table holds 10 rows, and the plan said 7.'] },
  ]);
});

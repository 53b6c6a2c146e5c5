import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { writeDoubtfulTables } from '../../src-main/engine/demo/doubtful-tables';
import { Story } from '../../src-main/engine/demo/story';
import { UNATTENDED } from '../../src-main/engine/util/task';
import { cliText, refusal, runCli } from '../support/cli';
import { backUp, filledDelta, lose, range } from '../support/damage';
import { tempFolder, testContext } from '../support/lake';

test('a saved repair takes neither consent nor a folder from its file', async () => {
  const { path, files, doctor } = await filledDelta();
  lose(files[0]);
  const backup = backUp(path);
  lose(files[1]);
  const lake = await runCli(['doctor', '--all', dirname(path)]);
  expect([lake.code, lake.stdout]).toEqual([1, expect.stringContaining('1 damaged')]);

  const saved = join(tempFolder(), 'plan.json');
  const consent = ['--accept', 'lossy', '--backup', backup];
  const printed = await cliText('repair', path, ...consent, '--save-plan', saved);
  expect(printed).toMatch(new RegExp(`${basename(files[0])} +3 +region=eu +id 0 to 2`));
  expect(await refusal(['apply', saved, '--yes'])).toContain(consent.join(' '));
  expect(await cliText('apply', saved, '--yes', ...consent)).toContain('lakewright undo-repair');
  expect(await doctor.ids()).toEqual(range(3, 12));

  await cliText('undo-repair', path, '--yes');
  expect(await doctor.damage()).toHaveLength(2);
});

test('histories are listed with their commands, and a choice is made by the user alone', async () => {
  const lake = tempFolder();
  await writeDoubtfulTables(new Story(testContext(), lake, UNATTENDED));
  const path = join(lake, 'shop', 'prices');
  const { code, stdout } = await runCli(['repair', path, '--accept', 'inferred', '--yes']);
  expect(code).toBe(1);
  expect(stdout).toMatch(/append-4 +rewrite-4\n +Rows +160 +120\n/);
  expect(stdout).toMatch(/40 rows +once +absent +decaf-100 +9\.00/);
  expect(stdout).toContain(`lakewright repair ${path} --choose rewrite-4\n`);

  const saved = join(tempFolder(), 'plan.json');
  await cliText('repair', path, '--choose', 'rewrite-4', '--save-plan', saved);
  expect(readFileSync(saved, 'utf8')).not.toContain('decaf');
  expect(await refusal(['apply', saved, '--yes', '--accept', 'lossy'])).toContain(
    '--choose rewrite-4',
  );
  expect(await cliText('apply', saved, '--yes', '--choose', 'rewrite-4')).toContain(
    '120 rows in 3 files, as planned',
  );
});

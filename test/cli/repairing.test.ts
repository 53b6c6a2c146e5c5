import { basename, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { cliText, refusal, runCli } from '../support/cli';
import { backUp, filledDelta, lose, range } from '../support/damage';
import { tempFolder } from '../support/lake';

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

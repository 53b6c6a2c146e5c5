import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { busyLog } from '../support/busy-log';
import { cliJson, cliText, refusal, scratchFolder } from '../support/cli';

const table = scratchFolder();
busyLog(table, 200, 4);

test('lists races, and explains one', async () => {
  const { commits } = await cliJson('conflicts', table);
  const { version, readVersion } = commits.find(({ passed }) => passed > 0);
  expect(await cliText('conflicts', table)).toMatch(/job-03 .* no read version/);
  expect(await cliText('conflicts', table, '--race', version)).toContain(
    `Base: version ${readVersion}`,
  );
});

test('judges two operations in both orders', async () => {
  const whatIf = ['conflicts', table, '--what-if', "DELETE WHERE shard = 's1'"];
  expect(await cliText(...whatIf, '--against', 'append')).toMatch(
    /^They conflict if B commits first[^]*ConcurrentAppendException[^]*shard=s1/,
  );
  expect(await refusal(whatIf)).toContain('--against');
  expect(await refusal([...whatIf, '--against', 'append id = 1'])).toContain('append where FILTER');
});

test('explains an error that PowerShell saved', async () => {
  const file = join(scratchFolder(), 'error.txt');
  writeFileSync(
    file,
    '\ufeff[DELTA_CONCURRENT_APPEND] … committed at\r\nversion 7.\r\n',
    'utf16le',
  );
  expect((await cliJson('conflicts', table, '--explain', file)).winner.version).toBe('7');
});

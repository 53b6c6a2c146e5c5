import { join } from 'node:path';
import { expect, test } from 'vitest';
import { jsonLines, saved } from '../engine/import/files';
import { runCli, scratchFolder } from '../support/cli';
import { HOSTILE, HOSTILE_FOLDER } from '../support/hostile';

/** All that a terminal would act on, and the marks that reorder a line. */
const ACTIVE = /(?!\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/u;
const ESCAPES = HOSTILE.find((text) => text.startsWith('\x1b'));

test('names, values and paths never reach the terminal as controls', async () => {
  const folder = join(scratchFolder(), HOSTILE_FOLDER);
  const rows = [
    { id: 1, part: ESCAPES, ...Object.fromEntries(HOSTILE.map((text) => [text, text])) },
  ];
  const source = saved(join(folder, `${HOSTILE_FOLDER}.jsonl`), jsonLines(rows));
  const table = join(folder, HOSTILE_FOLDER);
  const commands = [
    [0, 'import', table, source, '--create', 'delta', '--partition-by', 'part', '--yes'],
    [0, 'info', table],
    [0, 'query', table, 'FROM t'],
    [0, 'delete', table, '--where', `part = '${ESCAPES}'`],
    [2, 'files', table, '--where', `\`${ESCAPES}!\` = 1`],
  ] as const;
  for (const [expected, ...args] of commands) {
    const { code, stdout, stderr } = await runCli(args);
    expect(code, stderr).toBe(expected);
    expect(stdout + stderr, args[0]).not.toMatch(ACTIVE);
    expect(stdout + stderr, args[0]).toContain('\\u001b[2J');
  }
});

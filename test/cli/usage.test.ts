import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { version } from '../../package.json';
import { cliText, refusal, runCli, scratchFolder, startServing } from '../support/cli';

test('help and the version exit 0', async () => {
  expect(await cliText('--version')).toBe(`${version}\n`);
  expect(await cliText('help', 'restore')).toContain('Usage: lakewright restore');
});

test.each([
  [['histroy', 't', '--limit', '1'], /unknown command 'histroy'\s+\(Did you mean history\?\)/],
  [['./no-such-lake'], /no-such-lake: it does not exist/],
  [['info'], /missing required argument 'TABLE'/],
  [['info', 't', 'extra'], /too many arguments/],
  [['info', 't', '--at', ''], /--at.* It is empty/],
  [['history', 't', '--limit', '1e3'], /whole number from 1 up/],
  [['history', 't', '--category', 'apend'], /must be one of create, append/],
  [['restore', 't'], /required option '--to <V>'/],
  [['export', 't', '--format', 'xml'], /jsonl, csv, parquet/],
  [['export', 't', '--format', 'jsonl', '--raw'], /--raw applies only to --format csv/],
  [['tables'], /either a folder or a catalog/],
  [['tag'], /name a command/],
])('%j is refused', async (args, message) => {
  expect(await refusal(args)).toMatch(message);
});

test('with --json, a usage error is JSON as well as a message', async () => {
  const { code, stdout, stderr } = await runCli(['info', 't', '--json', '--nope']);
  expect(code).toBe(2);
  expect(JSON.parse(stdout).error).toMatchObject({
    code: 'invalid-input',
    message: "unknown option '--nope'",
  });
  expect(stderr).toContain("error: unknown option '--nope'");
});

describe('opening the app serves it instead', () => {
  async function expectServed(env: Record<string, string>, reason: RegExp) {
    const cwd = scratchFolder();
    mkdirSync(join(cwd, 'lake'));
    const { origin, seen, stop } = await startServing(['lake'], { cwd, env });
    expect(await (await fetch(origin)).text()).toContain('<title>Lakewright</title>');
    expect(seen.stderr).toMatch(reason);
    expect(seen.stdout).toContain(`Serving ${join(cwd, 'lake')}`);
    expect((await stop()).code).toBe(0);
  }

  // Other systems always have a display.
  test.runIf(process.platform === 'linux')('with no display', () =>
    expectServed({}, /There is no display/),
  );

  test('with no Electron', () =>
    expectServed(
      { DISPLAY: 'none', ELECTRON_OVERRIDE_DIST_PATH: scratchFolder() },
      /There is no Electron binary/,
    ));

  test.runIf(process.platform === 'linux')('when Electron cannot start', () => {
    const dist = scratchFolder();
    writeFileSync(join(dist, 'electron'), '#!/bin/sh\necho libgtk is missing >&2\nexit 127\n', {
      mode: 0o755,
    });
    return expectServed(
      { DISPLAY: 'none', ELECTRON_OVERRIDE_DIST_PATH: dist },
      /could not start \(exit code 127/,
    );
  });
});

import { test } from '@playwright/test';
import { execFile, spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** Gives the means to name paths in a folder outside the checkout, which lasts for the test file. */
export function useScratch() {
  let scratch: string;
  test.beforeAll(() => {
    scratch = realpathSync(mkdtempSync(join(tmpdir(), 'lakewright-install-')));
    chmodSync(scratch, 0o755);
  });
  test.afterAll(() => rmSync(scratch, { recursive: true, force: true }));
  return (name: string) => {
    mkdirSync(join(scratch, name), { recursive: true });
    return join(scratch, name);
  };
}

/** What a program printed. It must succeed. */
export async function run(cwd: string, program: string, args: string[], env = process.env) {
  return (await promisify(execFile)(program, args, { cwd, env, maxBuffer: Infinity })).stdout;
}

/** The environment of a new user, who has nothing of the checkout or of npm. */
export function userEnv(home: string) {
  return {
    PATH: process.env.PATH?.replace(/[^:]*node_modules[^:]*:/g, ''),
    HOME: home,
    DISPLAY: process.env.DISPLAY,
    XAUTHORITY: process.env.XAUTHORITY,
    AWS_EC2_METADATA_DISABLED: 'true',
  };
}

/** Starts a program that runs until it is stopped. */
export function start(program: string, args: string[], options: SpawnOptions) {
  const child = spawn(program, args, options);
  const seen = { stdout: '', stderr: '' };
  child.stdout?.on('data', (text) => (seen.stdout += text));
  child.stderr?.on('data', (text) => (seen.stderr += text));
  const ended = once(child, 'close').then(([code]) => code);
  return { pid: child.pid, seen, stop: () => (child.kill(), ended) };
}

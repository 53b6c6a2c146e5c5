import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished } from 'vitest';
import { sendOverHttp } from '../../src-main/contract/transport/http';
import { cliPath } from './build';
import { cliThread } from './cli-thread.mjs';

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'lakewright-cli-')));
export const clearScratch = () => rmSync(scratch, { recursive: true, force: true });
afterAll(clearScratch);

/** A new folder that lasts as long as the test file. */
export function scratchFolder() {
  mkdirSync(scratch, { recursive: true });
  return mkdtempSync(join(scratch, 'case-'));
}

export interface RunOptions {
  cwd?: string;
  env?: Record<string, string>;
  /** One of those in commit-fault.mjs. */
  fault?: string;
  /** A program that runs Node, with its arguments. */
  wrapper?: string[];
}

const bareEnv = () => ({
  PATH: process.env.PATH,
  HOME: scratch,
  AWS_EC2_METADATA_DISABLED: 'true',
  METADATA_SERVER_DETECTION: 'none',
  LAKEWRIGHT_DATA_DIR: scratchFolder(),
});

/** Starts the built command line as a process, with no display and a home of its own. */
export function startCli(
  args: string[],
  { cwd = scratch, env, fault, wrapper = [] }: RunOptions = {},
) {
  const hook = fault ? ['--import', new URL('commit-fault.mjs', import.meta.url).href] : [];
  const [program, ...rest] = [...wrapper, process.execPath, ...hook, cliPath, ...args];
  const child = spawn(program, rest, {
    cwd,
    env: { ...bareEnv(), COMMIT_FAULT: fault, ...env },
  });
  const seen = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (seen.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (seen.stderr += text));
  const ended = once(child, 'close').then(([code]) => ({ code, ...seen }));
  return { child, seen, ended };
}

let thread: ReturnType<typeof cliThread> | undefined;

/** In the `front-ends` project, runs that have no options share a thread. */
export function runCli(args: string[], options?: RunOptions) {
  if (options || !process.env.LAKEWRIGHT_CLI_THREAD) return startCli(args, options).ended;
  return (thread ??= cliThread(cliPath, scratch)).run(args, bareEnv());
}

/** The output of a run that must succeed. */
export async function cliText(...args: string[]) {
  const { code, stdout, stderr } = await runCli(args);
  expect(code, stderr).toBe(0);
  return stdout;
}

export const cliJson = async (...args: string[]) => JSON.parse(await cliText(...args, '--json'));

/** The message of a run that must be refused. */
export async function refusal(args: string[], options?: RunOptions) {
  const { code, stderr } = await runCli(args, options);
  expect(code, stderr).toBe(2);
  expect(stderr).not.toMatch(/^\s+at /m);
  return stderr;
}

/** Starts a command that serves, and waits for its address. It stops with the test. */
export async function startServing(args: string[], options?: RunOptions) {
  const { child, seen, ended } = startCli(args, options);
  const stop = () => (child.kill('SIGTERM'), ended);
  onTestFinished(async () => void (await stop()));
  const address = /(http:\/\/127\.0\.0\.1:(\d+))\/#token=([\w-]+)["\n]/;
  while (!address.test(seen.stdout)) {
    const event = await Promise.race([once(child.stdout, 'data'), ended]);
    if (!Array.isArray(event)) throw new Error(`It exited with ${event.code}: ${event.stderr}`);
  }
  const [, origin, port, token] = address.exec(seen.stdout) ?? [];
  return { send: sendOverHttp(origin, token), origin, port, token, seen, stop, ended };
}

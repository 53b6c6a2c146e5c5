import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';

export const root = resolve(import.meta.dirname, '../..');

export function say(message) {
  console.error(`lakewright: ${message}`);
}

/** Runs a program in the project's folder, showing its output, and throws if it fails. */
export function run(program, args, options = {}) {
  const { status, error, stdout } = spawnSync(program, args, {
    cwd: root,
    stdio: 'inherit',
    encoding: 'utf8',
    maxBuffer: Infinity,
    // On Windows, npm is a batch file.
    shell: process.platform === 'win32' && program === 'npm',
    ...options,
  });
  if (status !== 0) {
    throw new Error(`${[program, ...args].join(' ')} failed${error ? `: ${error.message}` : '.'}`);
  }
  return stdout;
}

export function output(program, args) {
  return run(program, args, { stdio: ['ignore', 'pipe', 'inherit'] });
}

export function isInstalled(program) {
  return !spawnSync(program, ['--help'], { stdio: 'ignore' }).error;
}

export function hasDisplay() {
  return (
    process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY)
  );
}

/** Runs a script's steps. A failed one ends it with a message, and no stack trace. */
export async function script(steps) {
  try {
    await steps();
  } catch (error) {
    say(error.message);
    process.exit(1);
  }
}

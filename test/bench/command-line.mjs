import assert from 'node:assert/strict';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { root } from '../setup/shell.mjs';

let runs = 0;

/**
 * Runs the built command line in this process, so that its memory is seen, and gives what it
 * printed. Each run starts a service of its own. It must exit with `code`. `keep` gives what
 * to keep of each write, for output that is too long to hold.
 */
export async function commandLine(args, { scratch, code = 0, keep = (chunk) => chunk }) {
  const printed = { stdout: '', stderr: '' };
  const { exit } = process;
  let exitCode;
  process.argv = [process.execPath, 'lakewright', ...args];
  process.env.LAKEWRIGHT_DATA_DIR = join(scratch, 'data');
  process.exit = (given) => (exitCode = given);
  for (const name of Object.keys(printed)) {
    process[name].write = (chunk, done) => {
      printed[name] += keep(chunk);
      done?.();
      return true;
    };
  }
  try {
    await import(`${pathToFileURL(join(root, 'out/main/cli.js'))}?run=${runs++}`);
  } finally {
    process.exit = exit;
    process.removeAllListeners('uncaughtException');
    for (const name of Object.keys(printed)) delete process[name].write;
  }
  assert.equal(exitCode, code, `${args.join(' ')} exited with ${exitCode}: ${printed.stderr}`);
  return printed.stdout;
}

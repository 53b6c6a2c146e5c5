import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { root } from '../setup/shell.mjs';
import { PYTHON } from './tools.mjs';

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

/** Runs a job in a fresh process, with an empty folder of its own, so that nothing is cached. */
export async function runJob(job) {
  const scratch = mkdtempSync(join(tmpdir(), 'lakewright-bench-'));
  const [program, script] = job.python
    ? [PYTHON, 'peers/contender.py']
    : [process.execPath, 'contender.mjs'];
  try {
    const child = spawn(
      program,
      [join(import.meta.dirname, script), JSON.stringify({ ...job, scratch })],
      { stdio: ['ignore', 2, 2], env: { ...process.env, AWS_EC2_METADATA_DISABLED: 'true' } },
    );
    const [code, signal] = await once(child, 'exit');
    if (code !== 0)
      throw new Error(`${job.caseName} (${job.role}) ended with ${signal ?? `exit code ${code}`}.`);
    return readJson(join(scratch, 'result.json'));
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Generates a case's input, unless an earlier run has left it in `.tools/bench`. */
export async function inputOf({ file, name }, size, { fresh }) {
  const folder = join(realpathSync(join(root, '.tools')), 'bench', `${name}-${size}`);
  const description = `${folder}.json`;
  if (!fresh && existsSync(description) && existsSync(folder)) return readJson(description);
  for (const path of [description, folder]) rmSync(path, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const { answer } = await runJob({ role: 'prepare', file, caseName: name, folder, size });
  writeFileSync(description, JSON.stringify(answer));
  return answer;
}

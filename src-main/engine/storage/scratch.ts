import { createHash } from 'node:crypto';
import { lstat, mkdtemp, readdir, readFile, readlink, rm } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { LakewrightError } from '../../contract/errors';
import { fileError, isSystemError, systemCode } from './file-errors';

/** `lakewright-PID-MACHINE-RANDOM`: the name says whose it is, even if nothing could be written. */
const SCRATCH = /^lakewright-(\d+)-([\da-f]{8})-\w{6}$/;

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) !== 'ESRCH';
  }
}

/** Never rejects: what cannot be removed now is left for a later sweep. */
export function discard(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true }).catch(() => undefined);
}

/**
 * A process id means nothing on another host or container that shares the folder. Host names can
 * repeat, and every Linux gives its first namespace the same number.
 */
async function machineTag(): Promise<string> {
  const marks = [
    hostname(),
    await readFile('/proc/sys/kernel/random/boot_id', 'utf8').catch(() => ''),
    await readlink('/proc/self/ns/pid').catch(() => ''),
  ];
  return createHash('sha256').update(marks.join(' ')).digest('hex').slice(0, 8);
}

/** Removes only real folders of this user's, made on this machine by a process that has ended. */
async function sweep(machine: string): Promise<void> {
  for (const name of await readdir(tmpdir()).catch(() => [])) {
    const [, pid, madeOn] = SCRATCH.exec(name) ?? [];
    if (madeOn !== machine || isRunning(Number(pid))) continue;
    const path = join(tmpdir(), name);
    const entry = await lstat(path).catch(() => null);
    if (entry?.isDirectory() && entry.uid === (process.getuid?.() ?? entry.uid))
      await discard(path);
  }
}

/** Trouble with temporary files must never look like a file that a table has lost. */
export function scratchError(cause: unknown): LakewrightError {
  const { message } = fileError(cause, 'keep temporary files in', tmpdir());
  const variable = process.platform === 'win32' ? 'TEMP' : 'TMPDIR';
  return new LakewrightError('storage-failed', message, {
    hint: `Make room there, or set ${variable} to a folder that you can write in, and try again.`,
    cause,
  });
}

/** Storage wraps its own errors, so a raw out-of-space error comes from a temporary file. */
export function isScratchFailure(error: unknown): boolean {
  if (!isSystemError(error)) return false;
  if (error.path !== undefined) return error.path.startsWith(join(tmpdir(), 'lakewright-'));
  return ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(systemCode(error));
}

let swept: Promise<string> | undefined;

/** A private temporary folder. The caller removes it; if it is killed first, a later run does. */
export async function makeScratchFolder(): Promise<string> {
  const machine = await (swept ??= machineTag().then(async (tag) => {
    await sweep(tag);
    return tag;
  }));
  return mkdtemp(join(tmpdir(), `lakewright-${process.pid}-${machine}-`)).catch(
    (error: unknown) => {
      throw scratchError(error);
    },
  );
}

const CODES_BY_TEXT = {
  'No space left on device': 'ENOSPC',
  'not enough space on the disk': 'ENOSPC',
  'Disk quota exceeded': 'EDQUOT',
  'File too large': 'EFBIG',
  'Read-only file system': 'EROFS',
  'Permission denied': 'EACCES',
};

/** DuckDB writes only to scratch folders, and reports a failure only as text. */
export function scratchFailureIn(message: string): LakewrightError | undefined {
  const isDiskError = /^(IO|Out of Memory) Error/.test(message);
  if (!isDiskError) return undefined;
  const isOutOfRoom = message.includes('max_temp_directory_size');
  const ours = join(tmpdir(), `lakewright-${process.pid}-`);
  if (!isOutOfRoom && !message.includes(ours)) return undefined;
  const [, code = isOutOfRoom ? 'ENOSPC' : undefined] =
    Object.entries(CODES_BY_TEXT).find(([text]) => message.includes(text)) ?? [];
  return code === undefined ? undefined : scratchError(Object.assign(new Error(message), { code }));
}

import { randomUUID } from 'node:crypto';
import { constants } from 'node:fs';
import * as fs from 'node:fs/promises';
import { LakewrightError, messageOf } from '../../contract/errors';
import { isUrl, join, parentOf } from './locations';
import type {
  ByteRange,
  Child,
  Content,
  Entry,
  Storage,
  WriteCondition,
  WriteResult,
} from './storage';

function systemCode(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? '';
}

const ABSENT = new Set(['ENOENT', 'ENOTDIR']);
const NO_HARD_LINKS = new Set(['EPERM', 'ENOTSUP', 'ENOSYS', 'EMLINK']);
/** With these the call certainly did nothing. With any other, a network disk may have acted. */
const CERTAIN_FAILURES = new Set([
  ...ABSENT,
  'EACCES',
  'EROFS',
  'ENOSPC',
  'EDQUOT',
  'EISDIR',
  'ENAMETOOLONG',
]);

/** A file system error in the user's terms. */
export function fileError(error: unknown, verb: string, path: string): LakewrightError {
  if (error instanceof LakewrightError) return error;
  const code = systemCode(error);
  const failure = (kind: LakewrightError['code'], reason: string, hint: string) =>
    new LakewrightError(kind, `Cannot ${verb} ${path}: ${reason}.`, { path, hint, cause: error });
  if (ABSENT.has(code) && isUrl(path))
    return failure('unsupported', 'this has to be a file on this machine', 'Give a local path.');
  if (ABSENT.has(code)) {
    return failure(
      'not-found',
      'it does not exist',
      'Check the path, and that its disk is mounted.',
    );
  }
  if (code === 'EACCES' || code === 'EPERM') {
    return failure(
      'access-denied',
      'permission denied',
      'Check its permissions, or run as a user who has access.',
    );
  }
  if (code === 'EROFS')
    return failure('access-denied', 'the disk is read-only', 'Mount it for writing.');
  if (code === 'EISDIR') return failure('invalid-input', 'it is a folder', 'Name a file instead.');
  if (code === 'ENOSPC' || code === 'EDQUOT') {
    return failure('storage-failed', 'the disk is full', 'Free some space and try again.');
  }
  return failure('storage-failed', messageOf(error), 'Check the disk and try again.');
}

async function attempt<T>(verb: string, location: string, work: () => Promise<T>): Promise<T> {
  if (isUrl(location)) {
    throw new LakewrightError(
      'unsupported',
      `Cannot ${verb} ${location}: that kind of storage is not supported.`,
      {
        path: location,
        hint: 'Lakewright reaches disks, S3 (s3://) and Azure (abfss://, az://). Copy or mount the files on this machine.',
      },
    );
  }
  try {
    return await work();
  } catch (error) {
    throw fileError(error, verb, location);
  }
}

async function withFile<T>(
  path: string,
  flags: string,
  work: (file: fs.FileHandle) => Promise<T>,
): Promise<T> {
  const file = await fs.open(path, flags);
  try {
    return await work(file);
  } finally {
    await file.close();
  }
}

async function syncFolder(path: string): Promise<void> {
  // Windows cannot open a folder, and NTFS journals its entries anyway.
  if (process.platform !== 'win32') await withFile(path, 'r', (folder) => folder.sync());
}

async function makeFolder(path: string): Promise<void> {
  const firstMade = await fs.mkdir(path, { recursive: true });
  if (firstMade === undefined) return;
  for (let made = path; made.length >= firstMade.length; made = parentOf(made)) {
    await syncFolder(parentOf(made));
  }
}

async function writeSynced(path: string, content: Content): Promise<void> {
  if (content instanceof Uint8Array) await fs.writeFile(path, content, { flag: 'wx' });
  else await fs.copyFile(content.localFile, path, constants.COPYFILE_EXCL);
  await withFile(path, 'r+', (file) => file.sync());
}

async function isSameFile(left: string, right: string): Promise<boolean> {
  const [a, b] = await Promise.all([
    fs.stat(left, { bigint: true }),
    fs.stat(right, { bigint: true }),
  ]);
  return a.ino === b.ino && a.dev === b.dev;
}

/** A rename would overwrite, and an exclusive open would show a partial file. A link does neither. */
async function publish(
  draft: string,
  location: string,
  condition: WriteCondition,
): Promise<WriteResult> {
  try {
    await (condition === 'replace' ? fs.rename(draft, location) : fs.link(draft, location));
  } catch (error) {
    const code = systemCode(error);
    if (condition === 'create-if-absent' && NO_HARD_LINKS.has(code)) {
      throw new LakewrightError(
        'unsupported',
        `Cannot write ${location} safely: its file system has no hard links.`,
        {
          path: location,
          hint: 'Atomic commits need them. Move the table to a disk that has them.',
        },
      );
    }
    if (CERTAIN_FAILURES.has(code)) throw error;
    if (code !== 'EEXIST') return 'unknown';
    // NFS answers so when it resends a link that had succeeded.
    const ours = await isSameFile(draft, location).catch(() => undefined);
    if (!ours) return ours === undefined ? 'unknown' : 'exists';
  }
  // The file is in place and others can read it, so a failed sync must not report a failed write.
  await syncFolder(parentOf(location)).catch(() => undefined);
  return 'written';
}

export class LocalStorage implements Storage {
  stat(location: string): Promise<Entry | null> {
    return attempt('read', location, async () => {
      try {
        const stats = await fs.stat(location);
        return {
          kind: stats.isDirectory() ? 'folder' : 'file',
          size: stats.size,
          modified: Math.floor(stats.mtimeMs),
          tag: `${stats.ino}-${stats.size}-${stats.mtimeMs}`,
        };
      } catch (error) {
        if (ABSENT.has(systemCode(error))) return null;
        throw error;
      }
    });
  }

  list(folder: string): Promise<Child[]> {
    return attempt('list', folder, async () => {
      const children: Child[] = [];
      for (const entry of await fs.readdir(folder, { withFileTypes: true })) {
        const location = join(folder, entry.name);
        const target = entry.isSymbolicLink() ? await fs.stat(location).catch(() => entry) : entry;
        children.push({
          name: entry.name,
          location,
          kind: target.isDirectory() ? 'folder' : 'file',
        });
      }
      return children;
    });
  }

  read(location: string, range?: ByteRange): Promise<Uint8Array> {
    return attempt('read', location, () => {
      if (!range) return fs.readFile(location);
      return withFile(location, 'r', async (file) => {
        const available = Math.max(0, (await file.stat()).size - range.offset);
        const bytes = Buffer.alloc(Math.min(range.length, available));
        let filled = 0;
        while (filled < bytes.length) {
          const { bytesRead } = await file.read(
            bytes,
            filled,
            bytes.length - filled,
            range.offset + filled,
          );
          if (bytesRead === 0) break;
          filled += bytesRead;
        }
        return bytes.subarray(0, filled);
      });
    });
  }

  localPath(location: string): Promise<string> {
    return attempt('read', location, () => Promise.resolve(location));
  }

  write(location: string, content: Content, condition: WriteCondition): Promise<WriteResult> {
    return attempt('write', location, async () => {
      const folder = parentOf(location);
      // Every engine ignores names that start with a dot.
      const draft = join(folder, `.lakewright-${randomUUID()}.tmp`);
      await makeFolder(folder);
      try {
        await writeSynced(draft, content);
        return await publish(draft, location, condition);
      } finally {
        await fs.rm(draft, { force: true }).catch(() => undefined);
      }
    });
  }

  delete(location: string): Promise<void> {
    return attempt('delete', location, () => fs.rm(location, { force: true }));
  }
}

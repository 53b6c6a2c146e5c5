import { constants, readFileSync, statSync, type Stats } from 'node:fs';
import * as fs from 'node:fs/promises';
import { notSupported } from '../../contract/errors';
import { URL_FORMS } from '../../contract/stores';
import { entriesAfter, inBursts } from './bursts';
import { fileError, isAbsence, systemCode } from './file-errors';
import { isUrl, join, parentOf } from './locations';
import { renameOver } from './portability';
import type {
  ByteRange,
  Child,
  Content,
  Entry,
  KnownFile,
  ListOptions,
  Storage,
  WriteCondition,
  WriteResult,
} from './storage';
import { draftIn } from './whole-file';

const SMALL_FILE_BYTES = 2 ** 20;
/** Windows answers EISDIR on a FAT disk. */
const NO_HARD_LINKS = new Set(['EPERM', 'ENOTSUP', 'ENOSYS', 'EMLINK', 'EISDIR']);
/** Some network disks, as macOS mounts them, cannot sync a folder. */
const NO_FOLDER_SYNC = new Set(['EINVAL', 'ENOTSUP']);
/** With these the call certainly did nothing. With any other, a network disk may have acted. */
const CERTAIN_FAILURES = new Set([
  'ENOENT',
  'ENOTDIR',
  'EACCES',
  'EROFS',
  'ENOSPC',
  'EDQUOT',
  'EISDIR',
  'ENAMETOOLONG',
]);

async function attempt<T>(verb: string, location: string, work: () => Promise<T>): Promise<T> {
  if (isUrl(location)) {
    throw notSupported(
      `Cannot ${verb} ${location}: that kind of storage is not supported.`,
      `Copy or mount the files on this machine, or give their place as ${URL_FORMS}.`,
      { path: location },
    );
  }
  try {
    return await work();
  } catch (error) {
    throw fileError(error, verb, location);
  }
}

export async function withFile<T>(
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
  if (process.platform === 'win32') return;
  await withFile(path, 'r', (folder) => folder.sync()).catch((error: unknown) => {
    if (!NO_FOLDER_SYNC.has(systemCode(error))) throw error;
  });
}

async function makeFolder(path: string): Promise<void> {
  const firstMade = await fs.mkdir(path, { recursive: true });
  if (firstMade === undefined) return;
  for (let made = path; made.length >= firstMade.length; made = parentOf(made)) {
    await syncFolder(parentOf(made));
  }
}

/** A copy may inherit its source's time, by which a vacuum would take it for an old orphan. */
async function copyAsNew(source: string, path: string): Promise<void> {
  await fs.copyFile(source, path, constants.COPYFILE_EXCL);
  const { mode, mtimeMs } = await fs.stat(path);
  if (!(mode & constants.S_IWUSR)) await fs.chmod(path, mode | constants.S_IWUSR);
  const now = new Date();
  if (mtimeMs < now.getTime() - 60_000) await fs.utimes(path, now, now);
}

async function writeSynced(path: string, content: Content): Promise<void> {
  if (content instanceof Uint8Array) await fs.writeFile(path, content, { flag: 'wx' });
  else await copyAsNew(content.localFile, path);
  await withFile(path, 'r+', (file) => file.sync());
}

async function isSameFile(left: string, right: string): Promise<boolean> {
  const [a, b] = await Promise.all([
    fs.stat(left, { bigint: true }),
    fs.stat(right, { bigint: true }),
  ]);
  return a.ino === b.ino && a.dev === b.dev;
}

/** Uses a hard link: a rename would overwrite, and an exclusive open would show a partial file. */
async function publish(
  draft: string,
  location: string,
  condition: WriteCondition,
): Promise<WriteResult> {
  try {
    await (condition === 'replace' ? renameOver(draft, location) : fs.link(draft, location));
  } catch (error) {
    const code = systemCode(error);
    if (condition === 'create-if-absent' && NO_HARD_LINKS.has(code)) {
      throw notSupported(
        `Cannot write ${location} safely: its file system has no hard links.`,
        'Atomic commits need them. Move the table to a disk that has them.',
        { path: location },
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

function entryOf(stats: Stats): Entry {
  return {
    kind: stats.isDirectory() ? 'folder' : 'file',
    size: stats.size,
    modified: Math.floor(stats.mtimeMs),
    tag: `${stats.ino}-${stats.size}-${stats.mtimeMs}`,
  };
}

export class LocalStorage implements Storage {
  stat(location: string): Promise<Entry | null> {
    return attempt('read', location, async () => {
      try {
        return entryOf(await fs.stat(location));
      } catch (error) {
        if (isAbsence(error)) return null;
        throw error;
      }
    });
  }

  statAll(locations: string[]): Promise<(Entry | null)[]> {
    const quick = (location: string) => {
      if (isUrl(location)) return undefined;
      const stats = statSync(location, { throwIfNoEntry: false });
      return stats ? entryOf(stats) : null;
    };
    return inBursts(locations, quick, (location) => this.stat(location));
  }

  readAll(files: KnownFile[]): Promise<Uint8Array[]> {
    // A pipe has no size, and reading one would block.
    const quick = ({ location, entry: { size } }: KnownFile) =>
      size > 0 && size <= SMALL_FILE_BYTES && !isUrl(location) ? readFileSync(location) : undefined;
    return inBursts(files, quick, ({ location }) => this.read(location));
  }

  list(folder: string, { after = '' }: ListOptions = {}): Promise<Child[]> {
    return attempt('list', folder, async () => {
      const children: Child[] = [];
      const entries = after
        ? entriesAfter(folder, after)
        : fs.readdir(folder, { withFileTypes: true });
      for (const entry of await entries) {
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
      const draft = draftIn(folder);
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

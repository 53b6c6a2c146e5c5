import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { LakewrightError } from '../../contract/errors';
import type { Hint } from '../../contract/hints';
import type { ReadOptions, SourceFormat } from '../../contract/sources';
import { count } from '../../contract/text';
import type { EngineContext } from '../context';
import { failedTo, fileError } from '../storage/file-errors';
import { withFile } from '../storage/local';
import { baseName, toLocation } from '../storage/locations';
import { LIMITS, PastLimit, type Limit } from '../util/limits';
import type { Task } from '../util/task';

const READ_BYTES = 2 ** 20;
/** What is decoded at once. V8 is slower to allocate larger strings. */
const CHUNK_BYTES = 2 ** 16;
const FOREIGN: [magic: string, what: string, hint: string][] = [
  ['504b0304', 'a ZIP archive or a spreadsheet', 'Unpack it, or save the sheet as CSV.'],
  ['d0cf11e0', 'an Excel workbook', 'Save the sheet as CSV.'],
  ['28b52ffd', 'compressed with Zstandard', 'Unpack it, or compress it with gzip.'],
  ['fd377a58', 'compressed with xz', 'Unpack it, or compress it with gzip.'],
  ['425a6839', 'compressed with bzip2', 'Unpack it, or compress it with gzip.'],
  ['4f626a01', 'an Avro file', 'Save the rows as Parquet, JSON Lines or CSV.'],
];

/** One of a user's files, ready to be read from its start any number of times. */
export interface SourceFile {
  location: string;
  name: string;
  localPath: string;
  size: number;
  /** Changes whenever the content does. */
  tag: string;
  isParquet: boolean;
  isGzip: boolean;
  options: ReadOptions;
}

export function unreadable(file: Pick<SourceFile, 'name' | 'location'>, why: string, hint: Hint) {
  return new LakewrightError('invalid-input', `Cannot read ${file.name}: ${why}.`, {
    path: file.location,
    hint,
  });
}

export function placeIn(file: SourceFile, line: number): string {
  return `${file.name}, ${file.isParquet ? 'row' : 'line'} ${count(line)}`;
}

export function faultAt(file: SourceFile, line: number, fault: string, hint: Hint) {
  return new LakewrightError('invalid-input', `${placeIn(file, line)}: ${fault}.`, {
    path: file.location,
    hint: ['Nothing was written. ', hint].flat(),
  });
}

export function pastLimitAt(file: SourceFile, line: number, limit: Limit): PastLimit {
  return new PastLimit(limit, `At line ${count(line)}, ${file.name}`, file.location);
}

/** `unfinished` is as much of a record as has been read. */
export function requireShortRecord(file: SourceFile, line: number, unfinished: string): void {
  if (unfinished.length > LIMITS.lineLength) throw pastLimitAt(file, line, 'lineLength');
}

async function magicOf(path: string): Promise<string> {
  const { buffer } = await withFile(path, 'r', (file) => file.read(Buffer.alloc(4), 0, 4, 0));
  return buffer.toString('hex');
}

export async function openFile(
  { storage }: EngineContext,
  path: string,
  options: ReadOptions,
  { signal }: Task,
): Promise<SourceFile> {
  const location = toLocation(path);
  const named = { location, name: baseName(location) };
  const entry = await storage.stat(location);
  if (!entry) throw fileError(Object.assign(new Error(), { code: 'ENOENT' }), 'read', location);
  if (entry.kind !== 'file')
    throw unreadable(named, 'it is a folder', 'Name the files in it, or convert it in place.');
  if (entry.size === 0) {
    const hint = 'The export may have failed. Save piped rows to a file first.';
    throw unreadable(named, 'it is empty', hint);
  }
  const localPath = await storage.localPath(location, { entry, signal });
  const magic = await magicOf(localPath).catch(failedTo('read', location));
  const foreign = FOREIGN.find(([start]) => start === magic);
  if (foreign) throw unreadable(named, `it is ${foreign[1]}`, foreign[2]);
  const format = options.format ?? formatByName(named.name);
  const isParquet = format === 'parquet' || (magic === '50415231' && !options.format);
  const { size, tag } = entry;
  return { ...named, localPath, size, tag, isParquet, isGzip: magic.startsWith('1f8b'), options };
}

export function formatByName(name: string): SourceFormat | undefined {
  const extension = /\.(\w+)(\.gz)?$/.exec(name.toLowerCase())?.[1] ?? '';
  if (['parquet', 'parq', 'pq'].includes(extension)) return 'parquet';
  return ['jsonl', 'ndjson', 'json'].includes(extension) ? 'jsonl' : undefined;
}

/** One reading of a file, which shows its progress and learns its digest on the way. */
export class Pass {
  /** What the user should know about the text. */
  readonly remarks: string[] = [];
  /** Whether the text starts with a byte-order mark, and of which encoding. */
  byteOrderMark: 'utf-8' | 'utf-16' | undefined;
  /** The line that decoding has reached. */
  line = 1;
  /** Set on reaching a last line that has no line break. */
  lacksLastBreak = false;
  readonly #hash = createHash('sha256');

  constructor(
    readonly file: SourceFile,
    readonly task: Task,
    private readonly verb = 'Reading',
  ) {}

  async *bytes(): AsyncGenerator<Buffer> {
    const { localPath, location, name, size } = this.file;
    const stream = createReadStream(localPath, { highWaterMark: READ_BYTES });
    try {
      for await (const chunk of stream as AsyncIterable<Buffer>) {
        this.task.signal.throwIfAborted();
        this.task.report({ label: `${this.verb} ${name}`, fraction: stream.bytesRead / size });
        this.#hash.update(chunk);
        for (let at = 0; at < chunk.length; at += CHUNK_BYTES)
          yield chunk.subarray(at, at + CHUNK_BYTES);
      }
    } catch (error) {
      this.task.signal.throwIfAborted();
      throw fileError(error, 'read', location);
    }
  }

  /** The digest of the bytes read so far. */
  digest(): string {
    return this.#hash.copy().digest('hex');
  }
}

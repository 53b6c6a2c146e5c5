import type { FindingCode } from '../../../contract/doctor';
import { hasCode, type ErrorData } from '../../../contract/errors';
import { count } from '../../../contract/text';
import type { EngineContext } from '../../context';
import type { DataFile, Deletes } from '../../model/data-file';
import type { Original } from '../../model/doctor';
import type { Schema } from '../../model/schema';
import { declined } from '../../scan/corruption';
import { decodeFiles, type Decoded } from '../../scan/decode';
import { faultOf } from '../../scan/presence';
import { inBatch, type Entry } from '../../storage/storage';
import { mapBounded } from '../../util/concurrency';
import type { Task } from '../../util/task';

const OBSTACLES_TO_KEEP = 20;
const FILES_DECODED_AT_ONCE = 64;
const BYTES_DECODED_AT_ONCE = 2 ** 30;

/** What kept checks from running. A refusal or a time-out is never evidence about a file. */
export class CheckFailures {
  readonly errors: ErrorData[] = [];
  count = 0;

  /** Undefined if something got in the way. */
  async attempt<T>(work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (
        !hasCode(
          error,
          'access-denied',
          'outside-roots',
          'storage-failed',
          'unsupported',
          'query-failed',
        )
      )
        throw error;
      this.count++;
      const isKnown = this.errors.some(({ message }) => message === error.message);
      if (!isKnown && this.errors.length < OBSTACLES_TO_KEEP) this.errors.push(error.data);
      return undefined;
    }
  }
}

/** What is wrong with a data file, or with one of its delete files. */
export interface FileFault {
  code: FindingCode;
  /** The file at fault. */
  location: string;
  evidence: string[];
  file: DataFile;
  deletes?: Deletes;
  /** For a file that is whole, and of another size than recorded. */
  trueSize?: number;
  /** For a file that is whole, with a value that only some engines read. */
  isReadElsewhere?: boolean;
}

type Parquet = Pick<DataFile, 'location' | 'constant'>;

const isParquet = ({ fileFormat }: { fileFormat: string }) =>
  fileFormat.toLowerCase() === 'parquet';

/** Looks up data and delete files in storage, and decodes the requested or suspect ones. */
export class FileInspector {
  readonly #entries = new Map<string, Promise<Entry | null | undefined>>();

  /** `listed` holds what a listing has already said of files. */
  constructor(
    private readonly context: EngineContext,
    private readonly schema: Schema,
    private readonly obstacles: CheckFailures,
    private readonly task: Task,
    private readonly listed = new Map<string, Entry | undefined>(),
  ) {}

  async faults(files: DataFile[], decodes: (file: DataFile) => boolean): Promise<FileFault[]> {
    const entries = await mapBounded(files, (file) => this.#entry(file.location));
    const doubtful = files.filter((file, index) => {
      const entry = entries[index];
      return (
        entry?.kind === 'file' && isParquet(file) && (entry.size !== file.size || decodes(file))
      );
    });
    const decoded = await this.#decode(doubtful, this.schema);
    const faults = await mapBounded(files, async (file, index) => [
      dataFault(file, entries[index], decoded.get(file)),
      ...(await mapBounded(file.deletes, (deletes) =>
        this.#deleteFault(file, deletes, decodes(file)),
      )),
    ]);
    return faults.flat().filter((fault) => fault !== null);
  }

  /** Whether the file is known to read, to its last value. */
  async isSound(file: DataFile): Promise<boolean> {
    const before = this.obstacles.count;
    const faults = await this.faults([file], () => true);
    return faults.every((fault) => fault.isReadElsewhere) && this.obstacles.count === before;
  }

  /** Whether a candidate is the file that metadata describes. */
  async isOriginal(
    { code, file, deletes, location }: FileFault,
    candidate: Original,
  ): Promise<boolean> {
    const size = deletes?.fileSize ?? { exactly: file.size };
    const entry: Entry = { kind: 'file', size: candidate.size, modified: 0, tag: '' };
    if (faultOf({ location, size }, entry) !== null) return false;
    if (deletes) {
      const current = await this.#entry(location);
      if (current?.size !== candidate.size) return true;
      return (
        Buffer.compare(await candidate.read(), await this.context.storage.read(location)) !== 0
      );
    }
    if (!isParquet(file)) return true;
    const local = { path: await candidate.localPath(), constant: file.constant.bind(file) };
    const [decoded] = await this.context.database.withSession(this.task, (session) =>
      decodeFiles(session, [local], this.schema),
    );
    if (decoded === undefined || !('rows' in decoded)) return false;
    const isNoBetter = code === 'data-file-types' && decoded.mismatch !== undefined;
    return !isNoBetter && decoded.rows === (file.records ?? decoded.rows);
  }

  async #deleteFault(
    file: DataFile,
    deletes: Deletes,
    decodes: boolean,
  ): Promise<FileFault | null> {
    this.task.signal.throwIfAborted();
    const { location, fileSize } = deletes;
    const fault = (code: FindingCode, evidence: string): FileFault => ({
      code,
      location: location ?? file.location,
      evidence: [evidence],
      file,
      deletes,
    });
    let mismatch: string | null = null;
    if (location !== null) {
      const entry = await this.#entry(location);
      if (entry === undefined) return null;
      if (entry?.kind !== 'file') return fault('delete-file-missing', 'Storage has no such file.');
      mismatch = faultOf({ location, size: fileSize }, entry);
    }
    if (mismatch === null && !decodes) return null;
    const reason = await this.obstacles.attempt(() => this.#deletesFailure(deletes));
    if (!reason) return null;
    return fault('delete-file-torn', mismatch === null ? reason : `It ${mismatch}.`);
  }

  async #deletesFailure(deletes: Deletes): Promise<string | null> {
    if (deletes.kind === 'equality') {
      if (!isParquet(deletes)) return null;
      const parquet = { location: deletes.location, constant: () => undefined };
      const fields = deletes.columns.flatMap((path) => (path.length === 1 ? path : []));
      const decoded = (await this.#decode([parquet], fields)).get(parquet);
      if (!decoded || 'rows' in decoded) return null;
      if (decoded.fault === 'torn') return decoded.reason;
      throw declined(deletes.location, decoded.reason);
    }
    try {
      await deletes.positions();
      return null;
    } catch (error) {
      if (hasCode(error, 'broken-table', 'files-missing')) return error.message;
      throw error;
    }
  }

  /** Files that could not be reached or judged are left out. */
  async #decode(files: Parquet[], schema: Schema): Promise<Map<Parquet, Decoded | undefined>> {
    const { storage, database } = this.context;
    const results = new Map<Parquet, Decoded | undefined>();
    const decode = async (some: Parquet[]) => {
      const reached = await mapBounded(some, (file) =>
        this.obstacles.attempt(async () => {
          this.task.signal.throwIfAborted();
          // DuckDB could not tell a file that is out of reach from one that is torn.
          await storage.read(file.location, { offset: 0, length: 1 });
          const path = await storage.localPath(file.location, { signal: this.task.signal });
          return { file, path, constant: file.constant.bind(file) };
        }),
      );
      const batch = reached.filter((local) => local !== undefined);
      const decoded = await this.obstacles.attempt(() =>
        database.withSession(this.task, (session) => decodeFiles(session, batch, schema)),
      );
      for (const [index, { file }] of batch.entries()) {
        const result = decoded?.[index];
        if (result && 'fault' in result && result.fault === 'declined')
          await this.obstacles.attempt(() =>
            Promise.reject(declined(file.location, result.reason)),
          );
        else results.set(file, result);
      }
    };
    let [some, bytes]: [Parquet[], number] = [[], 0];
    for (const [index, file] of files.entries()) {
      some.push(file);
      bytes += (await this.#entry(file.location))?.size ?? 0;
      const isFull = some.length === FILES_DECODED_AT_ONCE || bytes >= BYTES_DECODED_AT_ONCE;
      if (!isFull && index < files.length - 1) continue;
      const batch = some;
      await inBatch(storage, () => decode(batch));
      [some, bytes] = [[], 0];
    }
    return results;
  }

  /** Undefined where storage would not say. Only storage's own answer counts as absence. */
  #entry(location: string): Promise<Entry | null | undefined> {
    this.task.signal.throwIfAborted();
    const listed = this.listed.get(location);
    if (listed) return Promise.resolve(listed);
    const entry =
      this.#entries.get(location) ??
      this.obstacles.attempt(() => this.context.storage.stat(location));
    this.#entries.set(location, entry);
    return entry;
  }
}

function dataFault(
  file: DataFile,
  entry: Entry | null | undefined,
  decoded: Decoded | undefined,
): FileFault | null {
  if (entry === undefined) return null;
  const { location, size, records } = file;
  const fault = (code: FindingCode, ...evidence: string[]) => ({ code, location, evidence, file });
  if (entry?.kind !== 'file') return fault('data-file-missing', 'Storage has no such file.');
  const mismatch = faultOf({ location, size: { exactly: size } }, entry);
  const sizes = mismatch === null ? [] : [`It ${mismatch}.`];
  if (!isParquet(file)) return entry.size < size ? fault('data-file-torn', ...sizes) : null;
  if (!decoded) return null;
  if ('fault' in decoded) {
    const code = decoded.fault === 'torn' ? 'data-file-torn' : 'data-file-types';
    return fault(code, ...sizes, decoded.reason);
  }
  if (mismatch !== null && decoded.rows !== (records ?? decoded.rows)) {
    const rows = `It holds ${count(decoded.rows)} rows, not the recorded ${count(records)}, so it is another file.`;
    return fault('data-file-torn', ...sizes, rows);
  }
  if (decoded.mismatch !== undefined)
    return { ...fault('data-file-types', ...sizes, decoded.mismatch), isReadElsewhere: true };
  if (mismatch === null) return null;
  const whole = `It decodes whole, to ${count(decoded.rows)} rows. Engines that trust the recorded size fail on it.`;
  return { ...fault('data-file-size', ...sizes, whole), trueSize: entry.size };
}

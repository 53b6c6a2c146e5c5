import { on } from 'node:events';
import type * as FileSystem from 'node:fs';
import { createRequire } from 'node:module';
import type * as Threads from 'node:worker_threads';
import { Worker } from 'node:worker_threads';
import type * as ParquetWasm from 'parquet-wasm/node';
import { originOf } from '../storage/cache';
import type { ByteRange, Storage } from '../storage/storage';
import { PastLimit } from '../util/limits';

const require = createRequire(import.meta.url);
/** Loading it compiles 5 MB of WebAssembly, so it waits for the first use. */
const PACKAGE = 'parquet-wasm/node';

export const parquetWasm = () => require(PACKAGE) as typeof ParquetWasm;

/**
 * Running out of its 4 GiB is the same panic as a bad page. A buffer that it cannot double has
 * taken at least this much.
 */
const CROWDED_MIB = 1024;

/** Columns are dotted paths. */
type Portion = Pick<ParquetWasm.ReaderOptions, 'columns' | 'rowGroups'>;

/** Runs from its source text in a thread of its own, so it can use nothing but its arguments. */
async function postBatches(
  { ParquetFile, wasmMemory }: typeof ParquetWasm,
  fs: typeof FileSystem,
  { parentPort, workerData }: typeof Threads,
): Promise<void> {
  const { path, only, usedMib } = workerData as {
    path: string;
    only?: Portion;
    usedMib: Uint32Array;
  };
  process.on('uncaughtExceptionMonitor', () => {
    usedMib[0] = (wasmMemory() as { buffer: ArrayBuffer }).buffer.byteLength / 2 ** 20;
  });
  const handle = fs.openSync(path, 'r');
  const { size } = fs.fstatSync(handle);
  const slice = (start: number, end: number) => ({
    arrayBuffer() {
      const bytes = new Uint8Array(Math.max(0, Math.min(end, size) - start));
      fs.readSync(handle, bytes, 0, bytes.length, start);
      return Promise.resolve(bytes.buffer);
    },
  });
  const post = (bytes: Uint8Array | null) =>
    new Promise((taken) => parentPort?.once('message', taken).postMessage(bytes));

  const file = await ParquetFile.fromFile({ size, slice } as unknown as Blob);
  await post(file.schema().intoIPCStream());
  let unread = file.metadata().fileMetadata().numRows();
  const batches = await file.stream({ batchSize: 8192, concurrency: 1, ...only });
  for await (const batch of batches as AsyncIterable<ParquetWasm.RecordBatch>) {
    unread -= batch.numRows;
    await post(batch.intoIPCStream());
  }
  if (unread !== 0 && !only)
    throw new Error('The pages do not hold the rows that the footer counts.');
  await post(null);
}

/**
 * A local Parquet file as Arrow IPC streams: its schema, then each batch. Far-off INT96 values come
 * out wrong. A bad page makes parquet-wasm panic where nothing can catch it, hence the thread.
 */
export async function* arrowStreams(
  path: string,
  signal: AbortSignal,
  only?: Portion,
): AsyncGenerator<Uint8Array> {
  const modules = [require.resolve(PACKAGE), 'node:fs', 'node:worker_threads'];
  const code = `(${postBatches.toString()})(...${JSON.stringify(modules)}.map(require))`;
  const usedMib = new Uint32Array(new SharedArrayBuffer(4));
  const workerData = { path, only, usedMib };
  const worker = new Worker(code, { eval: true, execArgv: [], workerData });
  try {
    for await (const [bytes] of on(worker, 'message', { signal })) {
      if (bytes === null) return;
      worker.postMessage('taken');
      yield bytes as Uint8Array;
    }
  } catch (error) {
    signal.throwIfAborted();
    if ((usedMib[0] ?? 0) < CROWDED_MIB) throw error;
    throw new PastLimit('memoryShare', `A read of ${originOf(path)}`, originOf(path));
  } finally {
    await worker.on('error', () => undefined).terminate();
  }
}

/** Whether `arrowStreams` failed for what the file holds, and not for want of a resource. */
export function isReaderFailure(error: unknown): boolean {
  const { name, code } = error as NodeJS.ErrnoException;
  return name === 'RuntimeError' || (name === 'Error' && code === undefined);
}

/**
 * The byte range from a Parquet file's footer to its end. Undefined if it has no footer, or another
 * size. The footer itself is not fetched: DuckDB parses it, since parquet-wasm gives no statistics.
 */
export async function footerRange(
  storage: Storage,
  location: string,
  size: number,
): Promise<ByteRange | undefined> {
  const { ParquetFile } = parquetWasm();
  let trailer: Promise<Uint8Array> | undefined;
  let footer: ByteRange | undefined;
  const read = async (offset: number, length: number) => {
    if (trailer) {
      footer = { offset, length: size - offset };
      return new ArrayBuffer(0);
    }
    // The extra byte shows a file that is longer.
    trailer = storage.read(location, { offset, length: length + 1 });
    // parquet-wasm panics on a rejection, and on a negative footer length.
    const bytes = Buffer.from(await trailer.catch(() => []));
    return Uint8Array.from(bytes.length === length && bytes.readInt32LE() > 0 ? bytes : []).buffer;
  };
  const slice = (start: number, end: number) => ({ arrayBuffer: () => read(start, end - start) });
  await ParquetFile.fromFile({ size, slice } as unknown as Blob).catch(() => trailer);
  return footer;
}

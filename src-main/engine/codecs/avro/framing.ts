import { open } from 'node:fs/promises';
import { LIMITS, PastLimit, requireWithin } from '../../util/limits';
import { CODECS } from './codecs';
import { compile, decodeAt, Decoding, endsEarly, mapAsArray } from './decoding';

/**
 * The header and blocks of Avro's object container. The library's own streams pass over a torn last
 * block in silence and drop field ids from the header, so only the records go through it.
 */

export const MAGIC = Buffer.from('Obj\x01');
export const SYNC_BYTES = 16;
export const PROPERTIES = compile(mapAsArray('property', 'bytes'));
export const LONG = compile('long');
/** A block starts with two numbers, of up to ten bytes each. */
const BLOCK_HEAD_BYTES = 20;
const FIRST_READ_BYTES = 2 ** 16;

interface Property {
  key: string;
  value: Buffer;
}

export interface Block {
  count: number;
  bytes: Buffer;
}

/** A file that may be sound, in a form that is not read here. */
export class UnknownAvro extends Error {}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.isBuffer(bytes)
    ? bytes
    : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function readHeader(file: Buffer): { properties: Property[]; end: number } {
  if (file.length === 0) throw new Error('it is empty');
  if (!MAGIC.equals(file.subarray(0, MAGIC.length))) throw new Error('it is not an Avro file');
  const { value, offset } = decodeAt(PROPERTIES, file, MAGIC.length, new Decoding());
  return { properties: value as Property[], end: offset };
}

/** The count of records in the block at `offset`, and where its bytes lie. */
export function readBlockHead(bytes: Buffer, offset: number) {
  const decoding = new Decoding();
  const count = decodeAt(LONG, bytes, offset, decoding);
  const size = decodeAt(LONG, bytes, count.offset, decoding);
  const end = size.offset + Math.max(0, size.value as number);
  return { count: count.value as number, start: size.offset, end };
}

export const corruptBlock = () => new Error('a block is corrupt');

/** Gives a function that decompresses a block into at most `room` bytes. */
export function unpacker(properties: Map<string, string>) {
  const codec = properties.get('avro.codec') ?? 'null';
  const decompress = CODECS.get(codec);
  if (!decompress) throw new UnknownAvro(`its codec, ${codec.slice(0, 40)}, is not one of Avro's`);
  const fail = (cause: unknown): never => {
    if (cause instanceof PastLimit) throw cause;
    throw new Error(`one of its ${codec} blocks is corrupt`, { cause });
  };
  return (packed: Buffer, room: number): Buffer | Promise<Buffer> => {
    try {
      const bytes = decompress(packed, room);
      return bytes instanceof Promise ? bytes.then(asBuffer, fail) : asBuffer(bytes);
    } catch (cause) {
      return fail(cause);
    }
  };
}

/** Reads a local file of any size one block at a time. `work` gets the writer's schema, as JSON. */
export async function withBlocks<T>(
  path: string,
  work: (schema: string, blocks: AsyncIterable<Block>) => Promise<T>,
): Promise<T> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const read = async (offset: number, length: number) => {
      const buffer = Buffer.alloc(Math.min(length, size - offset));
      return buffer.subarray(0, (await file.read(buffer, 0, buffer.length, offset)).bytesRead);
    };
    const start = await read(0, FIRST_READ_BYTES);
    if (/^(PAR1|ORC|AGS1)/.test(start.toString('latin1', 0, 4)))
      throw new UnknownAvro('it is encrypted, or in another format than its manifest says');
    let header: ReturnType<typeof readHeader>;
    try {
      header = readHeader(start);
    } catch {
      header = readHeader(await read(0, LIMITS.documentBytes));
    }
    const properties = new Map(header.properties.map(({ key, value }) => [key, value.toString()]));
    const unpack = unpacker(properties);
    const sync = await read(header.end, SYNC_BYTES);
    if (sync.length < SYNC_BYTES) throw endsEarly();
    async function* blocks(): AsyncGenerator<Block> {
      for (let offset = header.end + SYNC_BYTES; offset < size;) {
        const { count, start, end } = readBlockHead(await read(offset, BLOCK_HEAD_BYTES), 0);
        if (offset + end + SYNC_BYTES > size) throw endsEarly();
        requireWithin('unpackedBytes', end);
        const stored = await read(offset + start, end - start + SYNC_BYTES);
        if (count < 0 || !sync.equals(stored.subarray(-SYNC_BYTES))) throw corruptBlock();
        yield { count, bytes: await unpack(stored.subarray(0, -SYNC_BYTES), LIMITS.unpackedBytes) };
        offset += end + SYNC_BYTES;
      }
    }
    return await work(properties.get('avro.schema') ?? '', blocks());
  } finally {
    await file.close();
  }
}

import avro from 'avsc';
import { randomBytes } from 'node:crypto';
import { deflateRawSync } from 'node:zlib';
import { CODECS } from './codecs';

/**
 * Avro's object container. The library's own streams pass over a torn last block in silence and
 * drop field ids from the header, so only the records go through it.
 */

const MAGIC = Buffer.from('Obj\x01');
const SYNC_BYTES = 16;
const BLOCK_RECORDS = 256;
const PROPERTIES = avro.Type.forSchema({ type: 'map', values: 'bytes' });
const LONG = avro.Type.forSchema('long');

export interface Block {
  count: number;
  bytes: Buffer;
}

export interface Container {
  /** The writer's schema, as JSON. */
  schema: string;
  properties: Map<string, string>;
  /** Decompressed. */
  blocks: Block[];
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** One value, and the offset after it. */
export function decodeAt(
  type: avro.Type,
  bytes: Buffer,
  offset: number,
  resolver?: avro.Resolver,
): { value: unknown; offset: number } {
  const decoded = type.decode(bytes, offset, resolver);
  if (decoded.offset < 0) throw new Error('it ends early');
  return decoded;
}

function* storedBlocks(file: Buffer, start: number): Generator<Block> {
  const sync = file.subarray(start, start + SYNC_BYTES);
  if (sync.length < SYNC_BYTES) throw new Error('it ends early');
  for (let offset = start + SYNC_BYTES; offset < file.length;) {
    const count = decodeAt(LONG, file, offset);
    const size = decodeAt(LONG, file, count.offset);
    const end = size.offset + Math.max(0, size.value as number);
    offset = end + SYNC_BYTES;
    if (offset > file.length) throw new Error('it ends early');
    if (!sync.equals(file.subarray(end, offset))) throw new Error('a block is corrupt');
    yield { count: count.value as number, bytes: file.subarray(size.offset, end) };
  }
}

/** Throws a plain error that gives the reason. */
export async function readContainer(bytes: Uint8Array): Promise<Container> {
  const file = asBuffer(bytes);
  if (file.length === 0) throw new Error('it is empty');
  if (!MAGIC.equals(file.subarray(0, MAGIC.length))) throw new Error('it is not an Avro file');
  const header = decodeAt(PROPERTIES, file, MAGIC.length);
  const properties = new Map(
    Object.entries(header.value as Record<string, Buffer>).map(([key, value]) => [
      key,
      value.toString(),
    ]),
  );
  const codec = properties.get('avro.codec') ?? 'null';
  const decompress = CODECS.get(codec);
  if (!decompress) throw new Error(`its codec, ${codec}, is not one of Avro's`);
  const blocks: Block[] = [];
  for (const block of storedBlocks(file, header.offset)) {
    try {
      blocks.push({ count: block.count, bytes: asBuffer(await decompress(block.bytes)) });
    } catch (cause) {
      throw new Error(`one of its ${codec} blocks is corrupt`, { cause });
    }
  }
  return { schema: properties.get('avro.schema') ?? '', properties, blocks };
}

const PADDING = 'lakewright.padding';

/** The same file, grown to exactly `length` bytes by a property. Null if it is too long already. */
export function padContainer(file: Buffer, length: number): Buffer | null {
  if (file.length === length) return file;
  const header = decodeAt(PROPERTIES, file, MAGIC.length);
  const padded = (key: string, size: number) =>
    Buffer.concat([
      MAGIC,
      PROPERTIES.toBuffer({ ...(header.value as object), [key]: Buffer.alloc(size, ' ') }),
      file.subarray(header.offset),
    ]);
  // The value's own length takes a varying number of bytes, which leaves gaps that a longer key fills.
  for (const key of [PADDING, `${PADDING}.`]) {
    const room = length - padded(key, 0).length;
    for (let size = room; size >= Math.max(0, room - 4); size--) {
      const candidate = padded(key, size);
      if (candidate.length === length) return candidate;
    }
  }
  return null;
}

/** `records` are already encoded by `schema`. */
export function writeContainer(
  schema: string,
  properties: Record<string, string>,
  records: Buffer[],
): Buffer {
  const header = Object.entries({ ...properties, 'avro.schema': schema, 'avro.codec': 'deflate' });
  const sync = randomBytes(SYNC_BYTES);
  const parts = [
    MAGIC,
    PROPERTIES.toBuffer(Object.fromEntries(header.map(([key, text]) => [key, Buffer.from(text)]))),
    sync,
  ];
  for (let start = 0; start < records.length; start += BLOCK_RECORDS) {
    const batch = records.slice(start, start + BLOCK_RECORDS);
    const block = deflateRawSync(Buffer.concat(batch));
    parts.push(LONG.toBuffer(batch.length), LONG.toBuffer(block.length), block, sync);
  }
  return Buffer.concat(parts);
}

import { randomBytes } from 'node:crypto';
import { deflateRawSync } from 'node:zlib';
import { LIMITS, PastLimit, requireWithin } from '../../util/limits';
import { pause } from '../../util/pause';
import { UNATTENDED } from '../../util/task';
import { CODECS } from './codecs';
import { compile, decodeAt, Decoding, endsEarly, mapAsArray } from './decoding';

/**
 * Avro's object container. The library's own streams pass over a torn last block in silence and
 * drop field ids from the header, so only the records go through it.
 */

const MAGIC = Buffer.from('Obj\x01');
const SYNC_BYTES = 16;
const BLOCK_RECORDS = 256;
const PROPERTIES = compile(mapAsArray('property', 'bytes'));
const LONG = compile('long');

interface Property {
  key: string;
  value: Buffer;
}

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

function readHeader(file: Buffer): { properties: Property[]; end: number } {
  if (file.length === 0) throw new Error('it is empty');
  if (!MAGIC.equals(file.subarray(0, MAGIC.length))) throw new Error('it is not an Avro file');
  const { value, offset } = decodeAt(PROPERTIES, file, MAGIC.length, new Decoding());
  return { properties: value as Property[], end: offset };
}

function* storedBlocks(file: Buffer, start: number): Generator<Block> {
  const decoding = new Decoding();
  if (start + SYNC_BYTES > file.length) throw endsEarly();
  for (let offset = start + SYNC_BYTES; offset < file.length;) {
    const count = decodeAt(LONG, file, offset, decoding);
    const size = decodeAt(LONG, file, count.offset, decoding);
    const end = size.offset + Math.max(0, size.value as number);
    offset = end + SYNC_BYTES;
    if (offset > file.length) throw endsEarly();
    if ((count.value as number) < 0 || file.compare(file, start, start + SYNC_BYTES, end, offset))
      throw new Error('a block is corrupt');
    yield { count: count.value as number, bytes: file.subarray(size.offset, end) };
  }
}

/** Throws `PastLimit`, or a plain error that gives the reason. */
export async function readContainer(bytes: Uint8Array): Promise<Container> {
  const file = asBuffer(bytes);
  const header = readHeader(file);
  let room = LIMITS.unpackedBytes - header.end;
  requireWithin('unpackedBytes', header.end);
  const properties = new Map(header.properties.map(({ key, value }) => [key, value.toString()]));
  const codec = properties.get('avro.codec') ?? 'null';
  const decompress = CODECS.get(codec);
  if (!decompress) throw new Error(`its codec, ${codec.slice(0, 40)}, is not one of Avro's`);
  const blocks: Block[] = [];
  let records = 0;
  for (const { count, bytes: packed } of storedBlocks(file, header.end)) {
    let unpacked: Buffer;
    try {
      unpacked = asBuffer(await decompress(packed, room));
    } catch (cause) {
      if (cause instanceof PastLimit) throw cause;
      throw new Error(`one of its ${codec} blocks is corrupt`, { cause });
    }
    if ((room -= unpacked.length) < 0) throw new PastLimit('unpackedBytes');
    if (count > unpacked.length) throw endsEarly();
    requireWithin('avroItems', (records += Math.max(count, 1)));
    blocks.push({ count, bytes: unpacked });
    await pause(UNATTENDED);
  }
  return { schema: properties.get('avro.schema') ?? '', properties, blocks };
}

const PADDING = 'lakewright.padding';

/** The same file, grown to exactly `length` bytes by a property. Null if it is too long already. */
export function padContainer(file: Buffer, length: number): Buffer | null {
  if (file.length === length) return file;
  const { properties, end } = readHeader(file);
  const padded = (key: string, size: number) =>
    Buffer.concat([
      MAGIC,
      PROPERTIES.toBuffer([
        ...properties.filter((property) => property.key !== key),
        { key, value: Buffer.alloc(size, ' ') },
      ]),
      file.subarray(end),
    ]);
  // The value's length prefix varies in size, so some totals are reached only with a longer key.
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
    PROPERTIES.toBuffer(header.map(([key, text]) => ({ key, value: Buffer.from(text) }))),
    sync,
  ];
  for (let start = 0; start < records.length; start += BLOCK_RECORDS) {
    const batch = records.slice(start, start + BLOCK_RECORDS);
    const block = deflateRawSync(Buffer.concat(batch));
    parts.push(LONG.toBuffer(batch.length), LONG.toBuffer(block.length), block, sync);
  }
  return Buffer.concat(parts);
}

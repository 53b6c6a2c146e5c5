import { randomBytes } from 'node:crypto';
import { deflateRawSync } from 'node:zlib';
import { endsEarly } from '../../codecs/avro/decoding';
import {
  asBuffer,
  corruptBlock,
  LONG,
  MAGIC,
  PROPERTIES,
  readBlockHead,
  readHeader,
  SYNC_BYTES,
  unpacker,
  type Block,
} from '../../codecs/avro/framing';
import { LIMITS, PastLimit, requireWithin } from '../../util/limits';
import { pause } from '../../util/pause';
import { UNATTENDED } from '../../util/task';

export type { Block };

const BLOCK_RECORDS = 256;
/** A file can have a block for each record, and waiting would take longer than reading them. */
const BYTES_PER_PAUSE = 2 ** 18;

export interface Container {
  /** The writer's schema, as JSON. */
  schema: string;
  properties: Map<string, string>;
  /** Decompressed. */
  blocks: Block[];
}

function* storedBlocks(file: Buffer, sync: number): Generator<Block> {
  if (sync + SYNC_BYTES > file.length) throw endsEarly();
  for (let offset = sync + SYNC_BYTES; offset < file.length;) {
    const { count, start, end } = readBlockHead(file, offset);
    offset = end + SYNC_BYTES;
    if (offset > file.length) throw endsEarly();
    if (count < 0 || file.compare(file, sync, sync + SYNC_BYTES, end, offset)) throw corruptBlock();
    yield { count, bytes: file.subarray(start, end) };
  }
}

/** Throws `PastLimit`, or a plain error that gives the reason. */
export async function readContainer(bytes: Uint8Array): Promise<Container> {
  const file = asBuffer(bytes);
  const header = readHeader(file);
  let room = LIMITS.unpackedBytes - header.end;
  requireWithin('unpackedBytes', header.end);
  const properties = new Map(header.properties.map(({ key, value }) => [key, value.toString()]));
  const unpack = unpacker(properties);
  const blocks: Block[] = [];
  let [records, pausedAt] = [0, room];
  for (const { count, bytes: packed } of storedBlocks(file, header.end)) {
    const unpacking = unpack(packed, room);
    const unpacked = unpacking instanceof Promise ? await unpacking : unpacking;
    if ((room -= unpacked.length) < 0) throw new PastLimit('unpackedBytes');
    if (count > unpacked.length) throw endsEarly();
    requireWithin('avroItems', (records += Math.max(count, 1)));
    blocks.push({ count, bytes: unpacked });
    if (pausedAt - room < BYTES_PER_PAUSE && blocks.length % BLOCK_RECORDS !== 0) continue;
    pausedAt = room;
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

import { z } from 'zod';
import { parseJson, stringifyJson } from '../../codecs/json';
import type { Storage } from '../../storage/storage';
import { LIMITS } from '../../util/limits';
import { orUndefined } from '../../util/or-undefined';

/** A Puffin file ends with: magic, a JSON payload, its length, flags, magic. */

export const PUFFIN_MAGIC = Buffer.from('PFA1');
const TRAILER_BYTES = 12;
export const REFERENCED_FILE = 'referenced-data-file';

const footerShape = z.looseObject({
  blobs: z.array(
    z.looseObject({
      type: z.string(),
      offset: z.int(),
      length: z.int(),
      properties: z.record(z.string(), z.string()).optional(),
    }),
  ),
});
export type PuffinFooter = z.infer<typeof footerShape>;

/** `body` is all that precedes the payload. Null if the footer is torn or compressed. */
export function splitPuffin(bytes: Uint8Array): { body: Buffer; footer: PuffinFooter } | null {
  const file = Buffer.from(bytes);
  const end = file.length - TRAILER_BYTES;
  if (end < 0 || !PUFFIN_MAGIC.equals(file.subarray(-PUFFIN_MAGIC.length))) return null;
  const start = end - file.readUInt32LE(end);
  if (start < 0 || file.readUInt32LE(end + 4) !== 0) return null;
  const payload = orUndefined(() => parseJson(file.toString('utf8', start, end)));
  const footer = footerShape.safeParse(payload).data;
  return footer ? { body: file.subarray(0, start), footer } : null;
}

export function joinPuffin(body: Buffer, footer: PuffinFooter): Buffer {
  const payload = Buffer.from(stringifyJson(footer));
  const lengthAndFlags = Buffer.alloc(8);
  lengthAndFlags.writeUInt32LE(payload.length);
  return Buffer.concat([body, payload, lengthAndFlags, PUFFIN_MAGIC]);
}

/** Reads only the footer. `bare` where the file lacks Puffin's frame, and null if it cannot tell. */
export async function readPuffinFooter(
  storage: Storage,
  location: string,
  size: number,
): Promise<PuffinFooter | 'bare' | null> {
  const last = async (length: number) =>
    Buffer.from(await storage.read(location, { offset: size - length, length }));
  if (size < TRAILER_BYTES) return 'bare';
  const trailer = await last(TRAILER_BYTES);
  const length = trailer.readUInt32LE(0) + TRAILER_BYTES;
  if (!PUFFIN_MAGIC.equals(trailer.subarray(-PUFFIN_MAGIC.length)) || length > size) return 'bare';
  return length > LIMITS.unpackedBytes ? null : (splitPuffin(await last(length))?.footer ?? null);
}

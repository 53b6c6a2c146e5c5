import { brokenTable, LakewrightError, messageOf } from '../../contract/errors';
import { decodePositions, FRAME_BYTES, unframe } from '../codecs/roaring';
import type { PositionDeletes } from '../model/data-file';
import { checkedPath } from '../scan/presence';
import { join } from '../storage/locations';
import type { Storage } from '../storage/storage';
import { rethrowPastLimit } from '../util/limits';
import type { VectorDescriptor } from './log/actions';
import { resolvePath, vectorId } from './log/paths';

const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#';
const ENCODED_UUID_LENGTH = 20;
/** A vector file starts with its format version. */
const HEADER_BYTES = 1;

function decodeZ85(text: string): Buffer {
  if (text.length % 5 !== 0) throw new Error('it is not valid Z85');
  const bytes = Buffer.alloc((text.length / 5) * 4);
  for (let group = 0; group * 5 < text.length; group++) {
    const digits = Array.from(text.slice(group * 5, group * 5 + 5), (character) =>
      Z85.indexOf(character),
    );
    const value = digits.reduce((total, digit) => total * 85 + digit, 0);
    if (digits.includes(-1) || value > 0xffff_ffff) throw new Error('it is not valid Z85');
    bytes.writeUInt32BE(value, group * 4);
  }
  return bytes;
}

/**
 * Spark pads the last group's bytes with zeros. Rust's encoder instead starts a short group with
 * one `#` for each byte that it lacks, which no whole group can start with.
 */
function decodeInline(text: string): Buffer {
  const lacking = /^#{0,3}/.exec(text.slice(-5))?.[0].length ?? 0;
  const last = text.slice(-5).slice(lacking).padStart(5, '0');
  return Buffer.concat([decodeZ85(text.slice(0, -5)), decodeZ85(last).subarray(lacking)]);
}

export function encodeZ85(bytes: Buffer): string {
  let text = '';
  for (let start = 0; start < bytes.length; start += 4) {
    const value = bytes.readUInt32BE(start);
    for (let power = 4; power >= 0; power--)
      text += Z85.charAt(Math.floor(value / 85 ** power) % 85);
  }
  return text;
}

export function vectorLocation(
  root: string,
  { storageType, pathOrInlineDv }: VectorDescriptor,
): string | null {
  if (storageType === 'i') return null;
  if (storageType === 'p') return resolvePath(root, pathOrInlineDv);
  if (storageType !== 'u') throw new Error(`its storage type "${storageType}" is unknown`);
  const hex = decodeZ85(pathOrInlineDv.slice(-ENCODED_UUID_LENGTH)).toString('hex');
  const uuid = hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  return join(root, pathOrInlineDv.slice(0, -ENCODED_UUID_LENGTH), `deletion_vector_${uuid}.bin`);
}

function damaged(error: unknown, dataFile: string, location: string | null): LakewrightError {
  if (error instanceof LakewrightError) return error;
  const where = location === null ? '' : ` (${location})`;
  return brokenTable(
    `The deletion vector of ${dataFile}${where} is damaged: ${messageOf(error)}.`,
    'Without it, deleted rows would come back. Put it back from a backup, or read another version.',
    { path: location ?? dataFile },
  );
}

export function vectorDeletes(
  storage: Storage,
  root: string,
  dataFile: string,
  vector: VectorDescriptor,
): PositionDeletes {
  let location: string | null;
  try {
    location = vectorLocation(root, vector);
  } catch (error) {
    throw damaged(error, dataFile, null);
  }
  const range = { offset: vector.offset ?? HEADER_BYTES, length: vector.sizeInBytes + FRAME_BYTES };
  const fileSize = { atLeast: range.offset + range.length };
  const readBitmap = async (): Promise<Uint8Array> => {
    if (location === null)
      return decodeInline(vector.pathOrInlineDv).subarray(0, vector.sizeInBytes);
    try {
      return unframe(await storage.read(location, range));
    } catch (error) {
      // Check the file only after a failure: a vector with a valid checksum proves that it exists.
      await checkedPath(storage, { location, size: fileSize });
      throw error;
    }
  };
  return {
    kind: 'positions',
    label: 'Deletion vector',
    id: vectorId(vector),
    location,
    size: vector.sizeInBytes,
    fileSize,
    count: vector.cardinality,
    async positions() {
      try {
        return decodePositions(await readBitmap(), vector.cardinality);
      } catch (error) {
        rethrowPastLimit(error, 'deletion vector of', dataFile);
        throw damaged(error, dataFile, location);
      }
    },
  };
}

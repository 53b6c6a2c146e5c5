import { constants, createInflateRaw, type InflateRaw } from 'node:zlib';

/**
 * PyIceberg compresses each manifest entry by itself, and `inflateRawSync` takes longer to set up
 * than to inflate so little. So small blocks go through one inflater's own handle, which Node does
 * not document, into a buffer that they share.
 */

/** A handle that takes other arguments would abort the process, so only these versions use it. */
const IS_TESTED = ['20', '22', '24', '26'].includes(process.versions.node.split('.')[0] ?? '');

const SHARED_BYTES = 2 ** 18;
/** With less room than this left, the next block gets a new buffer. */
const LEAST_ROOM = 2 ** 14;

type Span = [bytes: Buffer, offset: number, length: number];

interface Inflater extends InflateRaw {
  _handle: { writeSync(flush: number, ...spans: [...Span, ...Span]): void; reset(): void };
  /** After a write, the room that is left in the output comes first. */
  _writeState: Uint32Array;
}

let inflater: Inflater | undefined;
let [output, filled] = [Buffer.alloc(0), 0];

/** Undefined if the block is corrupt, its content is not small, or this Node is not a tested one. */
export function inflateSmall(block: Buffer): Buffer | undefined {
  if (!IS_TESTED) return undefined;
  inflater ??= createInflateRaw().on('error', () => undefined) as Inflater;
  if (output.length - filled < LEAST_ROOM) [output, filled] = [Buffer.alloc(SHARED_BYTES), 0];
  const [{ _handle: handle }, start, room] = [inflater, filled, output.length - filled];
  handle.writeSync(constants.Z_FINISH, block, 0, block.length, output, start, room);
  if (inflater.destroyed) return (inflater = undefined);
  const left = inflater._writeState[0] ?? 0;
  handle.reset();
  if (left === 0) return undefined;
  filled += room - left;
  return output.subarray(start, filled);
}

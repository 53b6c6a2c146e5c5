import { isUtf8 } from 'node:buffer';
import { pipeline, Readable } from 'node:stream';
import { TextDecoder } from 'node:util';
import { createGunzip } from 'node:zlib';
import { LakewrightError } from '../../contract/errors';
import { faultAt, requireShortRecord, unreadable, type Pass, type SourceFile } from './file';

const ENCODING_HINT =
  'Name its encoding, for example --encoding windows-1252 for a file from Excel, or save it as UTF-8.';

export function lineBreaks(text: string): number {
  let found = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) found++;
  for (let at = text.indexOf('\r'); at >= 0; at = text.indexOf('\r', at + 1))
    if (text[at + 1] !== '\n') found++;
  return found;
}

async function* unpacked(pass: Pass): AsyncGenerator<Buffer> {
  if (!pass.file.isGzip) {
    yield* pass.bytes();
    return;
  }
  try {
    const gunzip = createGunzip({ chunkSize: 2 ** 18 });
    yield* pipeline(Readable.from(pass.bytes()), gunzip, () => undefined) as AsyncIterable<Buffer>;
  } catch (error) {
    if (error instanceof LakewrightError || (error as Error).name === 'AbortError') throw error;
    throw unreadable(pass.file, 'its gzip data is damaged or cut short', 'Copy the file again.');
  }
}

/** A byte-order mark overrules the option, since it cannot be there by chance. */
function encodingOf({ options }: SourceFile, start: Buffer): string {
  const mark = start.subarray(0, 3).toString('hex');
  if (mark === 'efbbbf') return 'utf-8';
  if (mark.startsWith('fffe')) return 'utf-16le';
  if (mark.startsWith('feff')) return 'utf-16be';
  if (options.encoding !== undefined) return options.encoding;
  if (start[1] === 0 && start[3] === 0) return 'utf-16le';
  return start[0] === 0 && start[2] === 0 ? 'utf-16be' : 'utf-8';
}

/** Null stands for the end of the file. Bad bytes give only the text before them. */
type Decode = (bytes: Buffer | null) => string | { before: string };

/** Several times faster than `TextDecoder`, and it can say where a fault lies. */
function utf8Decoder(): Decode {
  let held: Buffer = Buffer.alloc(0);
  return (bytes) => {
    const all = bytes ? Buffer.concat([held, bytes]) : held;
    let end = all.length;
    if (bytes) {
      while (end > 0 && end > all.length - 3 && (all[end - 1] ?? 0) >> 6 === 0b10) end--;
      end = (all[end - 1] ?? 0) >> 6 === 0b11 ? end - 1 : all.length;
    }
    held = all.subarray(end);
    const text = all.toString('utf8', 0, end);
    return isUtf8(all.subarray(0, end)) ? text : { before: text.slice(0, text.indexOf('\ufffd')) };
  };
}

function decoderFor(file: SourceFile, encoding: string): Decode {
  let decoder: TextDecoder;
  try {
    decoder = new TextDecoder(encoding, { fatal: true });
  } catch {
    throw unreadable(file, `there is no encoding called ${encoding}`, ENCODING_HINT);
  }
  if (decoder.encoding === 'utf-8') return utf8Decoder();
  return (bytes) => {
    try {
      return decoder.decode(bytes ?? undefined, { stream: bytes !== null });
    } catch {
      throw unreadable(file, `it is not valid ${decoder.encoding}, or is cut short`, ENCODING_HINT);
    }
  };
}

/** The file's text in pieces, none of which ends between a CR and its LF. */
export async function* textOf(pass: Pass): AsyncGenerator<string> {
  const { file } = pass;
  let decode: Decode | undefined;
  let [line, held] = [1, ''];
  const next = (bytes: Buffer | null): string => {
    const isFirst = !decode;
    decode ??= decoderFor(file, encodingOf(file, bytes ?? Buffer.alloc(0)));
    const decoded = decode(bytes);
    if (typeof decoded !== 'string')
      throw faultAt(
        file,
        line + lineBreaks(decoded.before),
        'the text is not UTF-8',
        ENCODING_HINT,
      );
    const text = held + (isFirst ? decoded.replace(/^\ufeff/, '') : decoded);
    held = bytes && text.endsWith('\r') ? '\r' : '';
    const piece = held ? text.slice(0, -1) : text;
    line += lineBreaks(piece);
    return piece;
  };
  for await (const bytes of unpacked(pass)) {
    // One chunk of a gzip file can hold a thousand of these.
    pass.task.signal.throwIfAborted();
    yield next(bytes);
  }
  yield next(null);
}

/** At least `length` characters and `lines` whole lines, unless that is more than the file has. */
export async function startOf(pass: Pass, length: number, lines = 0) {
  let [text, breaks] = ['', 0];
  for await (const piece of textOf(pass)) {
    if (text.length >= length && breaks >= lines) return { text, isWhole: false };
    requireShortRecord(pass.file, breaks + 1, text);
    text += piece;
    breaks += lineBreaks(piece);
  }
  return { text, isWhole: true };
}

import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { normalizeEncoding } from '@exodus/bytes/encoding-lite.js';
import { DecodeStream } from 'encoding-sniffer';
import { LakewrightError } from '../../contract/errors';
import { withParts } from '../../contract/hints';
import { faultAt, requireShortRecord, unreadable, type Pass } from './file';

const ENCODING_HINT = withParts`Name its encoding, for example ${{ option: 'encoding', value: 'windows-1252' }} for a file from Excel, or save it as UTF-8.`;
const UTF16_HINT = withParts`It may be UTF-16 with no byte-order mark. Name its encoding: ${{ option: 'encoding', value: 'utf-16le' }} or ${{ option: 'encoding', value: 'utf-16be' }}.`;
const DAMAGE_HINT = withParts`If it is UTF-8 and is meant to hold \ufffd, say so with ${{ option: 'encoding', value: 'utf-8' }}.`;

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

async function* notingMark(pass: Pass): AsyncGenerator<Buffer> {
  let first: number | undefined;
  for await (const chunk of unpacked(pass)) {
    first ??= chunk[0];
    // Other characters start with 0xEF too. Taking one for a mark only costs time.
    if (first !== undefined && first >= 0xef)
      pass.byteOrderMark = first < 0xfe ? 'utf-8' : 'utf-16';
    yield chunk;
  }
}

/** The decoder puts U+FFFD for bad bytes. Only in Unicode can that also be the file's own text. */
function checkReplaced(pass: Pass, line: number): void {
  const { file } = pass;
  const { encoding } = file.options;
  if (encoding === undefined)
    throw faultAt(file, line, 'the text is not UTF-8', [...ENCODING_HINT, ' ', ...DAMAGE_HINT]);
  if (!normalizeEncoding(encoding)?.startsWith('utf-'))
    throw faultAt(file, line, `the text is not ${encoding}`, ENCODING_HINT);
  if (pass.remarks.length === 0)
    pass.remarks.push(
      `line ${line} is the first with \ufffd, which stands for bytes that were not text`,
    );
}

/** The file's text in pieces, none of which ends between a CR and its LF. */
export async function* textOf(pass: Pass): AsyncGenerator<string> {
  const { file } = pass;
  const { encoding } = file.options;
  if (encoding !== undefined && !normalizeEncoding(encoding))
    throw unreadable(file, `there is no encoding called ${encoding}`, ENCODING_HINT);
  // A byte-order mark overrules the label.
  const decoder = new DecodeStream({ transportLayerEncodingLabel: encoding ?? 'utf-8' });
  const bytes = Readable.from(notingMark(pass), { objectMode: false });
  let held = '';
  for await (const decoded of pipeline(bytes, decoder, () => undefined) as AsyncIterable<string>) {
    // Check for a cancel here too: one gzip chunk can expand to a thousand decoded pieces.
    pass.task.signal.throwIfAborted();
    const [text, line] = [held + decoded, pass.line];
    if (line === 1 && /^[^\r\n]*\0/.test(text))
      throw faultAt(file, line, 'the text holds zero bytes', UTF16_HINT);
    const replaced = text.indexOf('\ufffd');
    if (replaced >= 0) checkReplaced(pass, line + lineBreaks(text.slice(0, replaced)));
    held = text.endsWith('\r') ? '\r' : '';
    const piece = held ? text.slice(0, -1) : text;
    pass.line += lineBreaks(piece);
    yield piece;
  }
  yield held;
}

/** The file's text from the line `first` on, in pieces that each end with a line break. */
export async function* wholeLines(pass: Pass, first = 1): AsyncGenerator<string> {
  let [rest, line] = ['', 1];
  for await (const piece of textOf(pass)) {
    const end = piece.lastIndexOf('\n') + 1 || piece.lastIndexOf('\r') + 1;
    let text = end > 0 ? rest + piece.slice(0, end) : '';
    rest = end > 0 ? piece.slice(end) : rest + piece;
    for (; text && line < first; line++) text = text.replace(/^[^\r\n]*(\r\n?|\n)/, '');
    if (text) yield text;
    requireShortRecord(pass.file, pass.line, rest);
  }
  pass.lacksLastBreak = rest !== '';
  if (rest) yield `${rest}\n`;
}

/** The start of a text: at least `length` characters and `lines` whole lines, if it has them. */
export async function startOf(pieces: AsyncIterable<string>, length: number, lines = 0) {
  let text = '';
  for await (const piece of pieces) {
    text += piece;
    if (text.length >= length && lineBreaks(text) >= lines) break;
  }
  return text;
}

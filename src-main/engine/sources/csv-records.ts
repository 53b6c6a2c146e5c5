import { LIMITS } from '../model/limits';
import { faultAt, pastLimitAt, requireShortRecord, type SourceFile } from './file';
import { lineBreaks } from './text';

const [LF, CR, SPACE, QUOTE] = [10, 13, 32, 34];

export interface Dialect {
  delimiter: string;
  /** Whether a quote inside quotes is written `\"`, as Spark writes it. */
  hasBackslashes: boolean;
}

export interface CsvRecord {
  line: number;
  /** An empty field is null unless it is in quotes. */
  fields: (string | null)[];
  isAllQuoted: boolean;
  /** Whether spaces were taken from around a field. */
  isTrimmed: boolean;
}

/** Splits text into records, piece by piece. */
export class CsvParser {
  #rest = '';
  #line = 1;
  /** A record that has not ended is tried again at twice the length, so that it costs linear time. */
  #nextTry = 0;

  /** `isLenient` is for the lines above a header, where a stray quote is only text. */
  constructor(
    private readonly file: SourceFile,
    private readonly dialect: Dialect,
    private readonly isLenient: (line: number) => boolean,
  ) {}

  /** Null stands for the end of the file. */
  read(piece: string | null): CsvRecord[] {
    const text = this.#rest + (piece ?? (/^$|[\r\n]/.test(this.#rest.slice(-1)) ? '' : '\n'));
    const records: CsvRecord[] = [];
    if (piece !== null && text.length < this.#nextTry) {
      this.#rest = text;
      return records;
    }
    let at = 0;
    for (let end; (end = this.#record(text, at, records)) >= 0;) at = end;
    this.#rest = text.slice(at);
    this.#nextTry = Math.min(2 * this.#rest.length, LIMITS.lineLength);
    const isOpen = piece === null ? this.#rest !== '' : this.#rest.length > LIMITS.lineLength;
    if (isOpen && /[\r\n]/.test(this.#rest) && !this.isLenient(this.#line)) {
      const hint = 'The file may be cut short. Otherwise close the quote, or double it.';
      throw faultAt(this.file, this.#line, 'a quote opens and never closes', hint);
    }
    requireShortRecord(this.file, this.#line, this.#rest);
    return records;
  }

  /** Gives the position after the record, or -1 if the text ends first. */
  #record(text: string, start: number, records: CsvRecord[]): number {
    const delimiter = this.dialect.delimiter.charCodeAt(0);
    const record: CsvRecord = { line: this.#line, fields: [], isAllQuoted: true, isTrimmed: false };
    let breaks = 1;
    for (let at = start; ;) {
      let open = at;
      if (delimiter !== SPACE) while (text.charCodeAt(open) === SPACE) open++;
      const isQuoted = text.charCodeAt(open) === QUOTE;
      const close = isQuoted ? this.#closingQuote(text, open + 1) : at - 1;
      if (isQuoted && close < 0) return -1;
      let [end, code] = [close + 1, 0];
      for (; end < text.length; end++) {
        code = text.charCodeAt(end);
        if (code === delimiter || code === LF || code === CR) break;
      }
      if (end >= text.length) return -1;
      if (isQuoted) {
        const inner = text.slice(open + 1, close);
        breaks += lineBreaks(inner);
        if (end > close + 1) this.#requireBlank(text.slice(close + 1, end), record);
        record.fields.push(this.#unescape(inner));
      } else {
        this.#addBare(text.slice(at, end), record);
      }
      at = end + 1;
      if (record.fields.length > LIMITS.columns)
        throw pastLimitAt(this.file, this.#line, 'columns');
      if (code === delimiter) continue;
      records.push(record);
      this.#line += breaks;
      return code === CR && text.charCodeAt(at) === LF ? at + 1 : at;
    }
  }

  #addBare(raw: string, record: CsvRecord): void {
    const value = this.file.options.keepSpaces ? raw : raw.trim();
    record.isAllQuoted = false;
    record.isTrimmed ||= value !== '' && value.length < raw.length;
    record.fields.push(value || null);
  }

  #closingQuote(text: string, from: number): number {
    for (let at = text.indexOf('"', from); at >= 0; at = text.indexOf('"', at + 1)) {
      let slashes = 0;
      if (this.dialect.hasBackslashes) while (text[at - slashes - 1] === '\\') slashes++;
      if (slashes % 2 === 1) continue;
      if (text.charCodeAt(at + 1) !== QUOTE) return at;
      at++;
    }
    return -1;
  }

  #unescape(inner: string): string {
    if (this.dialect.hasBackslashes) return inner.replace(/\\([\\"])|"(")/g, '$1$2');
    return inner.includes('"') ? inner.replaceAll('""', '"') : inner;
  }

  #requireBlank(after: string, { line, fields }: CsvRecord): void {
    if (after.trim() === '' || this.isLenient(line)) return;
    throw faultAt(
      this.file,
      line,
      `in field ${fields.length + 1}, ${JSON.stringify(after.slice(0, 40))} follows the closing quote`,
      'Double any quote that belongs to the value, or name the separator with --delimiter.',
    );
  }
}

import Papa from 'papaparse';
import { withParts } from '../../contract/hints';
import { LIMITS } from '../util/limits';
import { faultAt, pastLimitAt, type SourceFile } from './file';
import { lineBreaks } from './text';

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

/**
 * Rewrites into RFC 4180 the forms that Papa Parse does not handle: spaces before an opening quote,
 * `\"`, and lines that end in CR. In lenient mode, text after a closing quote is dropped.
 */
function standardized(text: string, { delimiter, hasBackslashes }: Dialect, isLenient: boolean) {
  const ends = `\\u${delimiter.charCodeAt(0).toString(16).padStart(4, '0')}\\r\\n`;
  const isUnusual = new RegExp(`\\r(?!\\n)|[${ends}] +"|^ +"`).test(text);
  if (!isUnusual && !isLenient && !hasBackslashes) return text;
  const inner = hasBackslashes ? String.raw`[^"\\]*(?:(?:""|\\[^])[^"\\]*)*` : '[^"]*(?:""[^"]*)*';
  const [before, after] = [delimiter === ' ' ? '' : ' *', isLenient ? `[^${ends}]*` : ''];
  return text.replace(
    new RegExp(`(?<![^${ends}])${before}("${inner}"?)${after}|\\r(?!\\n)`, 'g'),
    (_, quoted: string | undefined = '\n') =>
      hasBackslashes
        ? quoted.replace(/(\\\\)|\\"/g, (_all, kept?: string) => kept ?? '""')
        : quoted,
  );
}

/** Splits text into records. Each piece must end with a line. */
export class CsvParser {
  /** A record whose quotes are still open. */
  #open = '';
  /** Where the next value starts, in the text that is being split. */
  #at = 0;

  /** `isLenient` is for a sample, whose dialect is a guess and whose first lines may be titles. */
  constructor(
    private readonly file: SourceFile,
    private readonly dialect: Dialect,
    private line = 1,
    private readonly isLenient = false,
  ) {}

  read(piece: string): CsvRecord[] {
    const text = this.#open + piece;
    const staysOpen = this.#open !== '' && !piece.includes('"');
    this.#open = text;
    const records = staysOpen ? [] : this.#split(standardized(text, this.dialect, this.isLenient));
    if (this.#open.length > LIMITS.lineLength) this.end();
    return records;
  }

  get isAtRow(): boolean {
    return this.#open === '';
  }

  skip(lines: number): void {
    this.line += lines;
  }

  end(): void {
    if (!this.#open) return;
    const hint = 'The file may be cut short. Otherwise close the quote, or double it.';
    throw faultAt(this.file, this.line, 'a quote opens and never closes', hint);
  }

  #split(text: string): CsvRecord[] {
    const parser = new Papa.Parser({ delimiter: this.dialect.delimiter, newline: '\n' });
    const { data, errors } = parser.parse(text, 0, true) as Papa.ParseResult<string[]>;
    this.#at = 0;
    const records = data.slice(0, errors[0]?.row).map((values) => this.#record(values, text));
    this.#open = text.slice(this.#at);
    if (errors.length === 0) return records;
    const hint = withParts`Double any quote that belongs to the value, or name the separator with ${{ option: 'delimiter' }}.`;
    throw faultAt(this.file, this.line, 'text follows a closing quote', hint);
  }

  /** Papa Parse does not say which values were in quotes, so each is looked up in the text. */
  #record(values: string[], text: string): CsvRecord {
    const { delimiter, hasBackslashes } = this.dialect;
    if (values.length > LIMITS.columns) throw pastLimitAt(this.file, this.line, 'columns');
    const record: CsvRecord = {
      line: this.line++,
      fields: values,
      isAllQuoted: true,
      isTrimmed: false,
    };
    for (let index = 0; index < values.length; index++) {
      const value = values[index] ?? '';
      const isLast = index === values.length - 1;
      if (text[this.#at] === '"') {
        const length = value.replaceAll('"', '""').length + 2;
        this.#at = text.indexOf(isLast ? '\n' : delimiter, this.#at + length) + 1;
        this.line += lineBreaks(value);
        if (hasBackslashes) record.fields[index] = value.replaceAll('\\\\', '\\');
        continue;
      }
      this.#at += value.length + 1;
      const bare = isLast && value.endsWith('\r') ? value.slice(0, -1) : value;
      const kept = this.file.options.keepSpaces ? bare : bare.trim();
      record.isAllQuoted = false;
      record.isTrimmed ||= kept !== '' && kept.length < bare.length;
      record.fields[index] = kept || null;
    }
    return record;
  }
}

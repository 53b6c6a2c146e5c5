import { withParts } from '../../contract/hints';
import { CsvParser, type CsvRecord, type Dialect } from './csv-records';
import { faultAt, unreadable, type SourceFile } from './file';
import { firstRepeated, nameKey } from './names';
import { readDate, readNumber } from './spellings';

const DELIMITERS = [',', ';', '\t', '|'];
const SAMPLE_RECORDS = 500;
const HEADER_HINT = withParts`Name the line that holds the column names with ${{ option: 'headerLine' }}, or use ${{ option: 'headerLine', value: 0 }} if none does.`;

export interface Layout {
  dialect: Dialect;
  /** By position. Null for a column with no name, which must stay empty. */
  names: (string | null)[];
  /** 0 if there is no header. */
  headerLine: number;
  /** Whether every field is quoted. Such a writer cannot distinguish null from empty text. */
  quotesAll: boolean;
  titleLines: number;
  /** What ends the first line, unless that is a lone CR. */
  lineBreak: '\n' | '\r\n';
}

const filled = ({ fields }: CsvRecord) => fields.filter((field) => field?.trim()).length;

/** A code fence, or the line that tells Excel the separator. */
export function isWrapping({ fields }: CsvRecord): boolean {
  return fields.length <= 2 && !fields[1] && /^(```\w*|sep=.?)$/i.test(fields[0] ?? '');
}

function commonest(values: number[]): { value: number; times: number } {
  const counts = new Map<number, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  const [[value, times] = [0, 0]] = [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0]);
  return { value, times };
}

/** The records wide enough to be the header, which may lack the other rows' trailing separator. */
function wideRecords(records: CsvRecord[], width: number): CsvRecord[] {
  const isPadded =
    width > 2 && records.every(({ fields }) => fields.length !== width || fields.at(-1) === null);
  return records.filter(
    (record) => record.fields.length >= width || (isPadded && filled(record) === width - 1),
  );
}

function sample(file: SourceFile, text: string, delimiter: string) {
  const dialect = { delimiter, hasBackslashes: /[^\\]\\"[^",;\t|\r\n]/.test(text) };
  const records = new CsvParser(file, dialect, 1, true)
    .read(text)
    .filter((record) => filled(record) > 0 && !isWrapping(record))
    .slice(0, SAMPLE_RECORDS);
  const widths = records.map(({ fields }) => fields.length);
  const { value: width, times } = commonest(widths.filter((length) => length > 1));
  // Commas in the values of one column do not make the header any wider.
  const header = wideRecords(records, width).find(({ fields }) => fields.length <= width);
  const isTable = header === records[0] || (header !== undefined && !looksLikeData(header));
  return isTable && times > 0 && (times > 1 || header === records[0] || records.length < 3)
    ? { dialect, records, width, times }
    : { dialect, records, width: 1, times: 0 };
}

function isValue(text: string | null | undefined): boolean {
  return !!text && (readNumber(text, 'point') ?? readDate(text, 'dmy')) !== undefined;
}

function looksLikeData({ fields }: CsvRecord): boolean {
  // Years are common names for columns, though not for the first.
  return fields.some(
    (text, index) => isValue(text) && (index === 0 || !/^\d{4}$/.test(text ?? '')),
  );
}

function findHeader(file: SourceFile, records: CsvRecord[], width: number, known: Set<string>) {
  const { headerLine } = file.options;
  if (headerLine !== undefined) {
    const named = records.find(({ line }) => line === headerLine);
    if (named) return named;
    throw faultAt(file, headerLine, 'no row of names starts there', HEADER_HINT);
  }
  const wide = wideRecords(records, width);
  const matches = ({ fields }: CsvRecord) =>
    fields.filter((text) => known.has(nameKey(text ?? '')));
  const isNamed = (record: CsvRecord) => matches(record).length * 2 > filled(record);
  const [first] = records;
  if (first && isNamed(first)) return first;
  const most = Math.max(...wide.map(filled));
  const isFull = (record: CsvRecord) => filled(record) * 2 > most;
  const guess = wide.find((record) => isFull(record) && !/^#\s/.test(record.fields[0] ?? ''));
  const named = wide.find((record) => isFull(record) && isNamed(record));
  const header = named && !(guess && matches(guess).length > 0) ? named : (guess ?? first);
  if (!header) throw unreadable(file, 'it holds no rows', 'The export may have failed.');
  if (!isNamed(header) && looksLikeData(header))
    throw faultAt(file, header.line, 'this looks like data, not like column names', HEADER_HINT);
  return header;
}

function namesIn(file: SourceFile, header: CsvRecord): (string | null)[] {
  const names = header.fields.map((text) => text?.trim().normalize() || null);
  const twice = firstRepeated(names.filter((name) => name !== null));
  if (twice)
    throw faultAt(file, header.line, `two columns are called ${twice}`, [
      'Rename one. ',
      ...HEADER_HINT,
    ]);
  return names;
}

/** Finds the separator and the header in the start of a file. `known` are the table's columns. */
export function findLayout(file: SourceFile, start: string, known: string[]): Layout {
  const stated = file.options.delimiter ?? /^"?sep=(.)"?[\r\n]/i.exec(start)?.[1];
  const [first, ...others] = stated === undefined ? DELIMITERS : [stated];
  let best = sample(file, start, first ?? ',');
  for (const delimiter of others) {
    const other = sample(file, start, delimiter);
    if ((other.times - best.times || other.width - best.width) > 0) best = other;
  }
  // In a single column, a comma is part of the value.
  const isSingle = best.times === 0 && stated === undefined && best.records[0]?.fields.length === 1;
  const { dialect, records, width } = isSingle ? sample(file, start, '\x1f') : best;
  const lineBreak = /^[^\n]*\r\n/.test(start) ? '\r\n' : '\n';
  if (file.options.headerLine === 0) {
    const length = records[0]?.fields.length ?? 1;
    const names = Array.from({ length }, (_, index) => known[index] ?? `_c${index}`);
    return { dialect, names, headerLine: 0, quotesAll: false, titleLines: 0, lineBreak };
  }
  const header = findHeader(file, records, width, new Set(known.map(nameKey)));
  const names = namesIn(file, header);
  // An unnamed first column is a data frame's index.
  if (records.some(({ line, fields }) => line > header.line && fields[0])) names[0] ??= '_c0';
  const titleLines = records.indexOf(header);
  return {
    dialect,
    names,
    headerLine: header.line,
    quotesAll: header.isAllQuoted,
    titleLines,
    lineBreak,
  };
}

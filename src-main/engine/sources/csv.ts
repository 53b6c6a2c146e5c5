import type { Hint, Remark } from '../../contract/hints';
import { plural } from '../../contract/text';
import { isWrapping, type Layout } from './csv-layout';
import { plainLines } from './csv-plain';
import { CsvParser, type CsvRecord } from './csv-records';
import { faultAt, type Pass } from './file';
import { LONGEST_PIECE, type Skim } from './skim';
import { wholeLines } from './text';

const TOTALS =
  /^(grand |sub)?(totals?|totaal|totale|sum|summe|gesamt(summe)?|合计|合計|итого)\s*:?$/i;

const UNITS = /^(\p{Sc}|%|°[CF]?|[kmc]?[gm]|m?s|EUR|USD|GBP|[([][^\d]{1,12}[)\]])$/u;

/** A no-break space, except between digits, where it separates thousands. */
const NO_BREAK_SPACE = /\D\u00a0|\u00a0\D/;

function leaveOrImport(option: 'skipRows' | 'skipFooter'): Hint {
  return [
    'Use ',
    { option, value: 1 },
    ' to leave it out, or ',
    { option, value: 0 },
    ' to import it.',
  ];
}

/** The rows with no value that lie between these two lines are rows of nulls. */
export interface NullRows {
  after: number;
  before: number;
}

/** The data rows of a CSV file, each as wide as its header. */
export class CsvRows {
  readonly #empty = { kept: 0, firstKept: 0, leftOut: 0 };
  /** Line numbers of the last row that `skipRows` leaves out, and of the last row imported. */
  readonly #lines = { skipped: 0, last: 0 };
  #firstBlankLine = Infinity;
  #trimmed: number | undefined;
  #noBreakSpace: number | undefined;
  #hasQuotedNulls = false;

  constructor(
    private readonly pass: Pass,
    private readonly layout: Layout,
    private readonly nullRows?: NullRows,
  ) {}

  /** With a `skim`, familiar rows are left out. */
  async *batches(skim?: Skim): AsyncGenerator<CsvRecord[]> {
    const { file } = this.pass;
    const first = Math.max(1, this.layout.headerLine);
    const { skipRows = 0, skipFooter } = file.options;
    const parser = new CsvParser(file, this.layout.dialect, first);
    let [held, toSkip, seen]: [CsvRecord[], number, number] = [[], skipRows, 0];
    const pieces = skim ? this.#skimmed(parser, first, skim) : wholeLines(this.pass, first);
    for await (const piece of pieces) {
      const rows = parser.read(piece).filter((row) => this.#isData(row));
      for (const { line } of rows.splice(0, toSkip))
        [this.#lines.skipped, toSkip] = [line, toSkip - 1];
      if (seen === 0 && rows[0] && file.options.skipRows === undefined)
        this.#requireNoUnits(rows[0]);
      if (piece.includes('\u00a0'))
        this.#noBreakSpace ??= rows.find(({ fields }) =>
          fields.some((text) => text?.match(NO_BREAK_SPACE)),
        )?.line;
      seen += rows.length;
      const all = held.concat(rows);
      held = all.splice(Math.max(0, all.length - (skipFooter ?? 1)), all.length);
      yield all.map((row) => this.#checked(row));
    }
    parser.end();
    const [last] = held;
    if (skipFooter !== undefined || !last) return;
    if (seen > 1) this.#requireNoTotals(last);
    yield [this.#checked(last)];
  }

  async *#skimmed(parser: CsvParser, first: number, skim: Skim): AsyncGenerator<string> {
    const { pass, layout } = this;
    const plain = plainLines(pass.file, layout);
    for await (const piece of wholeLines(pass, first)) {
      // The parser rewrites backslashes each time that it takes up an open record.
      const stretches = layout.dialect.hasBackslashes
        ? [[0, piece] as const]
        : skim.split(piece, () => parser.isAtRow);
      for (const [skipped, text] of stretches) {
        const lines = pass.lacksLastBreak ? text.slice(0, -1) + layout.lineBreak : text;
        skim.isPlain &&=
          piece.length < LONGEST_PIECE &&
          pass.byteOrderMark !== 'utf-16' &&
          (plain?.test(lines) ?? false);
        parser.skip(skipped);
        yield text;
      }
    }
  }

  /**
   * Decides, once the file has been read, whether empty rows are rows of nulls or just gaps. The
   * two look the same, so the rest of the file decides. Titles or blank lines show that it was laid
   * out for people. Spreadsheets pad the end of any file.
   */
  findNullRows(): NullRows | undefined {
    const { emptyRows, skipFooter } = this.pass.file.options;
    const { headerLine, titleLines } = this.layout;
    const { skipped, last } = this.#lines;
    const isLaidOut = titleLines > 0 || this.#firstBlankLine < last;
    if (emptyRows ? emptyRows === 'skip' : isLaidOut) return undefined;
    const keepsEnd = !skipFooter && emptyRows === 'keep';
    return { after: Math.max(headerLine, skipped), before: keepsEnd ? Infinity : last };
  }

  /** What was made of the file, once it has been read. */
  remarks(): Remark[] {
    const { titleLines, headerLine } = this.layout;
    const { kept, firstKept, leftOut } = this.#empty;
    const empty = (rows: number) =>
      `${plural(rows, 'row')} with no value ${rows === 1 ? 'is' : 'are'}`;
    const remarks: (Remark | false)[] = [
      titleLines > 0 &&
        `line ${headerLine} is the header, and the ${plural(titleLines, 'line')} of text above it ${titleLines === 1 ? 'is' : 'are'} left out`,
      kept > 0 && [
        `${empty(kept)} read as null in every column, first on line ${firstKept} (`,
        { option: 'emptyRows', value: 'skip' },
        ' leaves such rows out)',
      ],
      leftOut > 0 && [
        `${empty(leftOut)} left out (`,
        { option: 'emptyRows', value: 'keep' },
        ' imports such rows)',
      ],
      this.#trimmed !== undefined && [
        `spaces around unquoted values are removed, first on line ${this.#trimmed} (`,
        { option: 'keepSpaces' },
        ' keeps them)',
      ],
      this.#noBreakSpace !== undefined &&
        `text keeps its no-break spaces, which do not equal plain ones, first on line ${this.#noBreakSpace}`,
      this.#hasQuotedNulls && 'every field is in quotes, so "" is read as null',
    ];
    return remarks.filter((remark) => remark !== false);
  }

  #isData(row: CsvRecord): boolean {
    if (row.line <= this.layout.headerLine) return false;
    if (this.layout.quotesAll && row.isAllQuoted && row.fields.includes('')) {
      row.fields = row.fields.map((field) => (field === '' ? null : field));
      this.#hasQuotedNulls = true;
    }
    if (row.fields.some((field) => field !== null))
      return !(row.fields[0]?.startsWith('```') && isWrapping(row));
    // A blank line is no row at all, unless the file has a single column.
    if (row.fields.length < this.layout.names.length) {
      this.#firstBlankLine = Math.min(this.#firstBlankLine, row.line);
      return false;
    }
    const { after = Infinity, before = 0 } = this.nullRows ?? {};
    const isKept = row.line > after && row.line < before;
    if (!isKept) this.#empty.leftOut++;
    else if (this.#empty.kept++ === 0) this.#empty.firstKept = row.line;
    return isKept;
  }

  #checked(row: CsvRecord): CsvRecord {
    const { file } = this.pass;
    const { names } = this.layout;
    const { fields, line } = row;
    for (let index = 0; index < Math.max(fields.length, names.length); index++) {
      if (names[index] ? index >= fields.length : fields[index]) throw this.#ragged(row, index);
    }
    this.#lines.last = line;
    if (row.isTrimmed) this.#trimmed ??= line;
    const { nulls } = file.options;
    if (nulls)
      row.fields = fields.map((text) => (text !== null && nulls.includes(text) ? null : text));
    return row;
  }

  #ragged({ fields, line }: CsvRecord, index: number) {
    const { names, headerLine } = this.layout;
    const isUnnamed = fields.length === names.length;
    return faultAt(
      this.pass.file,
      line,
      isUnnamed
        ? `field ${index + 1} holds ${JSON.stringify(fields[index])}, and line ${headerLine} gives it no name`
        : `the row has ${plural(fields.length, 'field')}, and ${headerLine > 0 ? 'the header' : 'the first row'} has ${names.length}`,
      isUnnamed
        ? [
            'Name the column in the file, or choose another line with ',
            { option: 'headerLine' },
            '.',
          ]
        : [
            'Put values that hold the separator in quotes. ',
            { option: 'skipFooter' },
            ' leaves out notes at the end, and ',
            { option: 'delimiter' },
            ' names the separator.',
          ],
    );
  }

  #requireNoUnits({ fields, line }: CsvRecord): void {
    const filled = fields.filter((field) => field !== null);
    if (fields.length < 2 || filled.length === 0 || !filled.every((text) => UNITS.test(text)))
      return;
    throw faultAt(
      this.pass.file,
      line,
      'the first row may hold units rather than data',
      leaveOrImport('skipRows'),
    );
  }

  #requireNoTotals({ fields, line }: CsvRecord): void {
    const label = fields.find((field) => field !== null) ?? '';
    if (!TOTALS.test(label)) return;
    throw faultAt(
      this.pass.file,
      line,
      `the last row starts with "${label}", so it may hold totals rather than data`,
      leaveOrImport('skipFooter'),
    );
  }
}

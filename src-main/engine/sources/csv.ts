import { plural } from '../../contract/text';
import { isWrapping, type Layout } from './csv-layout';
import { CsvParser, type CsvRecord } from './csv-records';
import { faultAt, type Pass } from './file';
import { textOf } from './text';

const TOTALS =
  /^(grand |sub)?(totals?|totaal|totale|sum|summe|gesamt(summe)?|合计|合計|итого)\s*:?$/i;

const UNITS = /^(\p{Sc}|%|°[CF]?|[kmc]?[gm]|m?s|EUR|USD|GBP|[([][^\d]{1,12}[)\]])$/u;

/** The data rows of a CSV file, each as wide as its header. */
export class CsvRows {
  #blank = 0;
  #trimmed: number | undefined;
  #hasQuotedNulls = false;

  constructor(
    private readonly pass: Pass,
    private readonly layout: Layout,
  ) {}

  async *batches(): AsyncGenerator<CsvRecord[]> {
    const { file } = this.pass;
    const { dialect, headerLine } = this.layout;
    const { skipRows = 0, skipFooter } = file.options;
    const parser = new CsvParser(file, dialect, (line) => line < headerLine);
    let [held, toSkip, seen]: [CsvRecord[], number, number] = [[], skipRows, 0];
    const take = (piece: string | null) => {
      const rows = parser.read(piece).filter((row) => this.#isData(row) && toSkip-- <= 0);
      if (seen === 0 && rows[0] && file.options.skipRows === undefined)
        this.#requireNoUnits(rows[0]);
      seen += rows.length;
      const all = held.concat(rows);
      held = all.splice(Math.max(0, all.length - (skipFooter ?? 1)), all.length);
      return all.map((row) => this.#checked(row));
    };
    for await (const piece of textOf(this.pass)) yield take(piece);
    yield take(null);
    const [last] = held;
    if (skipFooter !== undefined || !last) return;
    if (seen > 1) this.#requireNoTotals(last);
    yield [this.#checked(last)];
  }

  /** What was made of the file, once it has been read. */
  remarks(): string[] {
    const { titleLines, headerLine } = this.layout;
    return [
      titleLines > 0 &&
        `line ${headerLine} is the header, and the ${plural(titleLines, 'line')} of text above it ${titleLines === 1 ? 'is' : 'are'} left out`,
      this.#blank > 0 &&
        `${plural(this.#blank, 'row')} with no value ${this.#blank === 1 ? 'is' : 'are'} left out`,
      this.#trimmed !== undefined &&
        `spaces around unquoted values are removed, first on line ${this.#trimmed} (--keep-spaces keeps them)`,
      this.#hasQuotedNulls && 'every field is in quotes, so "" is read as null',
    ].filter((remark) => remark !== false);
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
    if (row.fields.length >= this.layout.names.length) this.#blank++;
    return false;
  }

  #checked(row: CsvRecord): CsvRecord {
    const { file } = this.pass;
    const { names } = this.layout;
    const { fields, line } = row;
    for (let index = 0; index < Math.max(fields.length, names.length); index++) {
      if (names[index] ? index >= fields.length : fields[index]) throw this.#ragged(row, index);
    }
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
        ? 'Name the column in the file, or choose another line with --header-line.'
        : 'Put values that hold the separator in quotes. --skip-footer leaves out notes at the end, and --delimiter names the separator.',
    );
  }

  #requireNoUnits({ fields, line }: CsvRecord): void {
    if (fields.length < 2 || !fields.every((field) => field === null || UNITS.test(field))) return;
    throw faultAt(
      this.pass.file,
      line,
      'the first row may hold units rather than data',
      'Use --skip-rows 1 to leave it out, or --skip-rows 0 to import it.',
    );
  }

  #requireNoTotals({ fields, line }: CsvRecord): void {
    const label = fields.find((field) => field !== null) ?? '';
    if (!TOTALS.test(label)) return;
    throw faultAt(
      this.pass.file,
      line,
      `the last row starts with "${label}", so it may hold totals rather than data`,
      'Use --skip-footer 1 to leave it out, or --skip-footer 0 to import it.',
    );
  }
}

import type { CsvColumn } from './csv-columns';
import type { Layout } from './csv-layout';
import type { SourceFile } from './file';
import { anyOf, MOST_SKIMMED_VALUES } from './skim';

/** Patterns for CSV lines in RFC 4180's syntax, with nothing to trim and nothing to remark on. */

const PLAIN_DELIMITER = /^[,;\t|\x1f]$/; // eslint-disable-line no-control-regex

function textPattern({ dialect: { delimiter } }: Layout): string {
  const never = String.raw`"\r\n\0\xa0`;
  return String.raw`[^${never}${delimiter}\s][^${never}${delimiter}]*(?<!\s)|"[^${never}]*(?:""[^${never}]*)*"`;
}

function hasPlainDialect({ dialect, names }: Layout): boolean {
  return (
    !dialect.hasBackslashes && PLAIN_DELIMITER.test(dialect.delimiter) && !names.includes(null)
  );
}

/** Matches whole lines that DuckDB splits as we do. Undefined if it would read none of them so. */
export function plainLines({ options }: SourceFile, layout: Layout): RegExp | undefined {
  const { encoding, skipRows, skipFooter, nulls } = options;
  if (encoding ?? (skipRows || skipFooter || nulls?.length)) return undefined;
  if (!hasPlainDialect(layout) || layout.headerLine > 1) return undefined;
  const field = `(?:${textPattern(layout)})?`;
  const others = `(?:[${layout.dialect.delimiter}]${field}){${layout.names.length - 1}}`;
  return new RegExp(`^(?:(?:(?!"?\`\`\`)${field}${others})?${layout.lineBreak})*$`);
}

/** A pattern for a plain line that has a value, and none that is new to its column. */
export function familiarLine({ options }: SourceFile, layout: Layout, columns: CsvColumn[]) {
  if (options.skipFooter || options.decimal === 'comma') return undefined;
  if (!hasPlainDialect(layout) || columns.length > MOST_SKIMMED_VALUES) return undefined;
  const { delimiter } = layout.dialect;
  // Where all is quoted, "" is null, which calls for a remark.
  const text = `${layout.quotesAll ? '(?!""[^"])' : ''}(?:${textPattern(layout)})`;
  const fields = columns.map((column) => {
    if (column.isSurelyText) return anyOf(text, '');
    const value = column.familiar();
    return value === undefined ? '' : anyOf(value, `"${value}"`, '');
  });
  const hasValue = `(?!["${delimiter}]*[\\r\\n]|"?\`\`\`)`;
  return `${hasValue}${fields.join(`[${delimiter}]`)}${layout.lineBreak}`;
}

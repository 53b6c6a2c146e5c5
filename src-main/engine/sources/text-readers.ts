import { parseVerbatim, type JsonObject } from '../codecs/json';
import type { EngineContext } from '../context';
import type { Session } from '../duckdb/session';
import { allFields, typeName, type Schema } from '../model/schema';
import { Cache } from '../util/cache';
import { PastLimit } from '../util/limits';
import type { Task } from '../util/task';
import { withAbsence } from './absence';
import { CsvRows, type NullRows } from './csv';
import { CsvColumn, speller } from './csv-columns';
import { findLayout, type Layout } from './csv-layout';
import { formatByName, Pass, pastLimitAt, type SourceFile } from './file';
import { csvFit, MembersFit, placeOfColumn } from './fit';
import { jsonRecords, looksLikeJson, parseRowJson } from './json-records';
import { cannotBeNull, givenTwice, ValueMismatch } from './mismatch';
import type { SourceField } from './names';
import type { ColumnTextReason, Loaded, SourceReader, SourceSurvey, LoadTarget } from './reader';
import { JsonShape } from './shapes';
import type { Spelling } from './spellings';
import { loadAsItIs, loadStaged, slotOf, stagedLine, type StagedRow } from './staging';
import { startOf, textOf, wholeLines } from './text';
import { settled } from './unify';

const SAMPLE_LENGTH = 2 ** 17;

function located<T>(file: SourceFile, line: number, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof PastLimit) throw pastLimitAt(file, line, error.limit);
    throw error instanceof ValueMismatch ? error.at(file, line) : error;
  }
}

async function* fitted<Row extends { line: number }>(
  file: SourceFile,
  batches: AsyncIterable<Row[]>,
  fit: (row: Row) => string,
): AsyncGenerator<string> {
  for await (const rows of batches)
    yield rows.map((row) => located(file, row.line, () => fit(row))).join('');
}

/** Whether the fields are a file's own columns, and ask nothing more of its values. */
function takesAsInferred({ fields, zone }: LoadTarget, columns: Schema): boolean {
  const outline = (all: SourceField[]) =>
    JSON.stringify(all.map(({ name, sourceName = name, type }) => [sourceName, typeName(type)]));
  const asksMore = (field: SourceField) =>
    !field.nullable || field.whenAbsent !== undefined || field.needsZone;
  return !zone && outline(fields) === outline(columns) && !allFields(fields).some(asksMore);
}

class JsonReader implements SourceReader {
  /** Set if the survey found that DuckDB can read the file as it is. */
  #plain: { columns: Schema; digest: string } | undefined;

  constructor(
    private readonly context: EngineContext,
    private readonly file: SourceFile,
    private readonly start: string,
  ) {}

  async survey({ task }: Session): Promise<SourceSurvey> {
    const { file } = this;
    const [shape, pass] = [new JsonShape(), new Pass(file, task)];
    let [rows, isRowPerLine] = [0, true];
    for await (const records of jsonRecords(pass, this.start))
      for (const { value, line } of records) {
        located(file, line, () => shape.add(value, line));
        isRowPerLine &&= line === ++rows;
      }
    const doubts: ColumnTextReason[] = [];
    const schema = shape.fields(doubts);
    if (shape.isPlain && isRowPerLine && !file.options.encoding)
      this.#plain = { columns: schema.map(settled), digest: pass.digest() };
    return { schema, doubts, examples: shape.examples() };
  }

  async load(session: Session, target: LoadTarget): Promise<Loaded> {
    const { file } = this;
    if (this.#plain && takesAsInferred(target, this.#plain.columns)) {
      const { columns, digest } = this.#plain;
      if (await loadAsItIs(this.context, session, target, file, columns))
        return { digest, present: columns.keys(), remarks: [] };
    }
    const { decimal = 'point', dateOrder } = file.options;
    let spelled = 0;
    const onSpelled = () => spelled++;
    const manner = { decimal, dateOrder, isOrderStated: true, zone: target.zone, onSpelled };
    const members = new MembersFit(target.fields, '', manner, target.excluded);
    const pass = new Pass(file, session.task, 'Checking');
    const rows = fitted(file, jsonRecords(pass, this.start), ({ value, text, line }) => {
      const before = spelled;
      let row = members.fit(value);
      // In a column of text, 1.10 must not become 1.1.
      if (spelled > before) row = members.fit(parseRowJson(text, parseVerbatim) as JsonObject);
      return stagedLine(withAbsence(target.fields, row), line);
    });
    await loadStaged(this.context, session, target, rows);
    return { digest: pass.digest(), present: members.present, remarks: pass.remarks };
  }
}

class CsvReader implements SourceReader {
  readonly #firstPass = new Cache<{ all: CsvColumn[]; nullRows: NullRows | undefined }>(1);

  constructor(
    private readonly context: EngineContext,
    private readonly file: SourceFile,
    private readonly layout: Layout,
  ) {}

  async survey({ task }: Session): Promise<SourceSurvey> {
    const { columns } = await this.#spelled(task);
    const doubts: ColumnTextReason[] = [];
    return {
      schema: columns.map(({ column, spelling }) => column.field(spelling, doubts)),
      doubts,
      examples: columns.map(({ column }) => [column.name, column.example]),
    };
  }

  async load(session: Session, target: LoadTarget): Promise<Loaded> {
    const { file, layout } = this;
    const { fields, excluded } = target;
    const { columns, nullRows } = await this.#spelled(session.task);
    const plan = located(file, Math.max(1, layout.headerLine), () => {
      const byPlace = new Map<number, typeof columns>();
      for (const one of columns) {
        const place = placeOfColumn(fields, one.column.name, excluded);
        byPlace.set(place, [...(byPlace.get(place) ?? []), one]);
      }
      return fields.flatMap((field, index) => {
        const [found, again] = byPlace.get(index) ?? [];
        if (again) throw givenTwice(field.name);
        if (!found && !field.nullable) throw cannotBeNull(field.name);
        return found
          ? [
              {
                ...found,
                field,
                index,
                slot: slotOf(index),
                fit: csvFit(field, { ...found.spelling, zone: target.zone }),
              },
            ]
          : [];
      });
    });
    const pass = new Pass(file, session.task, 'Checking');
    const rows = new CsvRows(pass, layout, nullRows);
    const batches = fitted(file, rows.batches(), (record) => {
      const row: StagedRow = {};
      for (const { slot, fit, at } of plan) row[slot] = fit(record.fields[at]);
      return stagedLine(withAbsence(fields, row), record.line);
    });
    await loadStaged(this.context, session, target, batches);
    const guesses = plan.flatMap(({ field, column, spelling }) =>
      field.type.kind === 'string' ? [] : this.#guesses(column, spelling),
    );
    return {
      digest: pass.digest(),
      present: plan.map(({ index }) => index),
      remarks: [...pass.remarks, ...rows.remarks(), ...guesses],
    };
  }

  #guesses({ name, doubtfulMark, orders }: CsvColumn, { decimal, dateOrder }: Spelling): string[] {
    const { options } = this.file;
    return [
      !options.decimal &&
        (decimal === 'comma' || doubtfulMark === ',') &&
        `column ${name} is read with a decimal ${decimal ?? ''}`,
      !options.dateOrder &&
        orders.hasDoubts &&
        `column ${name} is read with the ${dateOrder === 'dmy' ? 'day' : 'month'} first`,
    ].filter((remark) => remark !== false);
  }

  /** Whether 1,234 or 01/02/2026 is ambiguous can depend on the file's last line. */
  async #spelled(task: Task) {
    const { names, dialect } = this.layout;
    const { all, nullRows } = await this.#firstPass.get('', async () => {
      const columns = names.map((name) => new CsvColumn(name ?? '', this.file.options.dateOrder));
      const rows = new CsvRows(new Pass(this.file, task), this.layout);
      for await (const batch of rows.batches())
        for (const { fields, line } of batch)
          columns.forEach((column, at) => {
            column.add(fields[at], line);
          });
      return { all: columns, nullRows: rows.findNullRows() };
    });
    const spellingOf = speller(all, dialect.delimiter, this.file.options);
    const columns = all
      .map((column, at) => ({ column, at, spelling: spellingOf(column) }))
      .filter(({ column }) => column.name !== '');
    return { columns, nullRows };
  }
}

/** `known` are the names of the table's columns, which help to find a header. */
export async function textReader(
  context: EngineContext,
  file: SourceFile,
  known: string[],
  task: Task,
): Promise<SourceReader> {
  const start = await startOf(textOf(new Pass(file, task)), SAMPLE_LENGTH);
  const format =
    file.options.format ?? formatByName(file.name) ?? (looksLikeJson(start) ? 'jsonl' : 'csv');
  if (format === 'jsonl') return new JsonReader(context, file, start);
  // A header and a row, however wide they are.
  const text = await startOf(wholeLines(new Pass(file, task)), SAMPLE_LENGTH, 2);
  return new CsvReader(context, file, findLayout(file, text, known));
}

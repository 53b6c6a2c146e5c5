import { parseVerbatim, type JsonObject } from '../codecs/json';
import type { EngineContext } from '../context';
import type { Session } from '../duckdb/session';
import { typeName, type Schema } from '../model/schema';
import { Cache } from '../util/cache';
import { PastLimit } from '../util/limits';
import type { Task } from '../util/task';
import { withAbsence } from './absence';
import { CsvRows, type NullRows } from './csv';
import { CsvColumn, speller } from './csv-columns';
import { findLayout, type Layout } from './csv-layout';
import { familiarLine } from './csv-plain';
import { formatByName, Pass, pastLimitAt, type SourceFile } from './file';
import { csvFit, MembersFit, placeOfColumn } from './fit';
import { jsonRecords, looksLikeJson, parseRowJson } from './json-records';
import { cannotBeNull, givenTwice, ValueMismatch } from './mismatch';
import type { SourceField } from './names';
import { asksOnlyForTypes, plainCsvSql, plainJsonSql } from './plain';
import type { ColumnTextReason, Loaded, SourceReader, SourceSurvey, LoadTarget } from './reader';
import { JsonShape } from './shapes';
import { Skim } from './skim';
import type { Spelling } from './spellings';
import { loadStaged, slotOf, stagedLine, type StagedRow } from './staging';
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
function takesAsInferred(target: LoadTarget, columns: Schema): boolean {
  const outline = (all: SourceField[]) =>
    JSON.stringify(all.map(({ name, sourceName = name, type }) => [sourceName, typeName(type)]));
  const isSame = target.excluded.length === 0 && outline(target.fields) === outline(columns);
  return isSame && asksOnlyForTypes(target);
}

class JsonReader implements SourceReader {
  /** Set if the survey found the file plain. */
  #plain: { columns: Schema; count: number; digest: string } | undefined;

  constructor(
    private readonly context: EngineContext,
    private readonly file: SourceFile,
    private readonly start: string,
  ) {}

  async survey({ task }: Session): Promise<SourceSurvey> {
    const { file } = this;
    const [shape, pass] = [new JsonShape(), new Pass(file, task)];
    const skim = new Skim(() => shape.familiar()?.concat('\\r?\\n'));
    let [parsed, lastLine] = [0, 0];
    for await (const records of jsonRecords(pass, this.start, skim))
      for (const { value, line } of records) {
        located(file, line, () => shape.add(value, line));
        [parsed, lastLine] = [parsed + 1, line];
      }
    const doubts: ColumnTextReason[] = [];
    const schema = shape.fields(doubts);
    const count = parsed + skim.skipped;
    if (skim.isPlain && shape.isPlain && lastLine === count && !file.options.encoding)
      this.#plain = { columns: schema.map(settled), count, digest: pass.digest() };
    return { schema, doubts, examples: shape.examples() };
  }

  async load(session: Session, target: LoadTarget): Promise<Loaded> {
    const { file } = this;
    if (this.#plain && takesAsInferred(target, this.#plain.columns)) {
      const { columns, count, digest } = this.#plain;
      const sql = (on: Session) => plainJsonSql(on, file, columns);
      if (await target.keepPlain({ count, firstLine: 1, sql }))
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

interface CsvSurvey {
  all: CsvColumn[];
  nullRows: NullRows | undefined;
  /** Set if the file's lines are plain. Whether its values are depends on the fields. */
  plain?: { count: number; digest: string };
}

class CsvReader implements SourceReader {
  readonly #firstPass = new Cache<CsvSurvey>(1);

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
    const { columns, nullRows, plain } = await this.#spelled(session.task);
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
    const present = plan.map(({ index }) => index);
    const guesses = plan.flatMap(({ field, column, spelling }) =>
      field.type.kind === 'string' ? [] : this.#guesses(column, spelling),
    );
    if (
      plain &&
      asksOnlyForTypes(target) &&
      plan.every(({ field, column, spelling }) => column.isPlainAs(field.type, spelling))
    ) {
      const places = fields.map((field) => plan.find((one) => one.field === field)?.at);
      const sql = (on: Session) => plainCsvSql(on, file, layout, fields, places);
      if (await target.keepPlain({ count: plain.count, firstLine: layout.headerLine + 1, sql }))
        return { digest: plain.digest, present, remarks: guesses };
    }
    const pass = new Pass(file, session.task, 'Checking');
    const rows = new CsvRows(pass, layout, nullRows);
    const batches = fitted(file, rows.batches(), (record) => {
      const row: StagedRow = {};
      for (const { slot, fit, at } of plan) row[slot] = fit(record.fields[at]);
      return stagedLine(withAbsence(fields, row), record.line);
    });
    await loadStaged(this.context, session, target, batches);
    return {
      digest: pass.digest(),
      present,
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
    const { dialect } = this.layout;
    const { all, nullRows, plain } = await this.#firstPass.get('', () => this.#surveyed(task));
    const spellingOf = speller(all, dialect.delimiter, this.file.options);
    const columns = all
      .map((column, at) => ({ column, at, spelling: spellingOf(column) }))
      .filter(({ column }) => column.name !== '');
    return { columns, nullRows, plain };
  }

  async #surveyed(task: Task, maySkip = true): Promise<CsvSurvey> {
    const { file, layout } = this;
    const all = layout.names.map((name) => new CsvColumn(name ?? '', file.options.dateOrder));
    const pass = new Pass(file, task);
    const rows = new CsvRows(pass, layout);
    const skim = new Skim(() => (maySkip ? familiarLine(file, layout, all) : undefined));
    let [parsed, lastLine] = [0, 0];
    for await (const batch of rows.batches(skim)) {
      for (const { fields, line } of batch) {
        all.forEach((column, at) => {
          column.add(fields[at], line);
        });
        [parsed, lastLine] = [parsed + 1, line];
      }
      if (skim.skipped > 0 && all.some(({ needsRecount }) => needsRecount))
        return this.#surveyed(task, false);
    }
    const count = parsed + skim.skipped;
    const isPlain =
      skim.isPlain && lastLine === layout.headerLine + count && rows.remarks().length === 0;
    return {
      all,
      nullRows: rows.findNullRows(),
      plain: isPlain ? { count, digest: pass.digest() } : undefined,
    };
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

import type { Session } from '../duckdb/session';
import { Cache } from '../model/cache';
import type { EngineContext, Task } from '../model/context';
import { PastLimit } from '../model/limits';
import { withAbsence } from './absence';
import { slotOf, type CarriedRow } from './carried';
import { carried, carriedRoutine, carry } from './carrier';
import { CsvRows } from './csv';
import { CsvColumn, speller } from './csv-columns';
import { findLayout, type Layout } from './csv-layout';
import { formatByName, Pass, pastLimitAt, type SourceFile } from './file';
import { csvFit, MembersFit, placeOfColumn } from './fit';
import { JsonLayout } from './json-layout';
import { NOTHING, RoutineLines } from './json-patterns';
import { jsonRecords, looksLikeJson } from './json-records';
import { cannotBeNull, givenTwice, Misfit } from './misfit';
import type { Doubt, Loaded, Reader, Survey, Target } from './reader';
import { JsonShape } from './shapes';
import type { Spelling } from './spellings';
import { startOf } from './text';

const SAMPLE_LENGTH = 2 ** 17;

function located<T>(file: SourceFile, line: number, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof PastLimit) throw pastLimitAt(file, line, error.limit);
    throw error instanceof Misfit ? error.at(file, line) : error;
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

class JsonReader implements Reader {
  constructor(
    private readonly context: EngineContext,
    private readonly file: SourceFile,
    private readonly start: string,
  ) {}

  async survey({ task }: Session): Promise<Survey> {
    const shape = new JsonShape();
    const routine = new RoutineLines(() => shape.pattern());
    for await (const records of jsonRecords(new Pass(this.file, task), this.start, routine)) {
      for (const record of records) {
        const { line } = record;
        if ('value' in record) located(this.file, line, () => shape.add(record.value, line));
      }
    }
    const doubts: Doubt[] = [];
    return { schema: shape.fields(doubts), doubts, examples: shape.examples() };
  }

  async load(session: Session, target: Target): Promise<Loaded> {
    const { file } = this;
    const { decimal = 'point', dateOrder } = file.options;
    const layout = new JsonLayout({ kind: 'struct', fields: target.fields });
    const manner = { decimal, dateOrder, isOrderStated: true, layout, zone: target.zone };
    const members = new MembersFit(target.fields, '', manner, target.excluded);
    const pass = new Pass(file, session.task, 'Checking');
    // DuckDB would read a time that states no zone as UTC.
    const heedsZone = target.zone ?? target.fields.some(({ needsZone }) => needsZone);
    const routine = new RoutineLines(() => (heedsZone ? NOTHING : layout.pattern()));
    const takesAnyValue = target.fields.some(({ isChosen }) => isChosen);
    const records = jsonRecords(pass, this.start, routine, takesAnyValue);
    let hasRoutine = false;
    const rows = fitted(file, records, (record) => {
      if ('value' in record)
        return carried(withAbsence(target.fields, members.fit(record.value)), record.line);
      hasRoutine = true;
      return carriedRoutine(record.text, record.line);
    });
    await carry(this.context, session, target, rows, () => (hasRoutine ? layout : undefined));
    return { digest: pass.digest(), present: members.present, remarks: [] };
  }
}

class CsvReader implements Reader {
  readonly #columns = new Cache<CsvColumn[]>(1);

  constructor(
    private readonly context: EngineContext,
    private readonly file: SourceFile,
    private readonly layout: Layout,
  ) {}

  async survey({ task }: Session): Promise<Survey> {
    const columns = await this.#spelled(task);
    const doubts: Doubt[] = [];
    return {
      schema: columns.map(({ column, spelling }) => column.field(spelling, doubts)),
      doubts,
      examples: columns.map(({ column }) => [column.name, column.example]),
    };
  }

  async load(session: Session, target: Target): Promise<Loaded> {
    const { file, layout } = this;
    const { fields, excluded } = target;
    const columns = await this.#spelled(session.task);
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
    const rows = new CsvRows(pass, layout);
    const batches = fitted(file, rows.batches(), (record) => {
      const row: CarriedRow = {};
      for (const { slot, fit, at } of plan) row[slot] = fit(record.fields[at]);
      return carried(withAbsence(fields, row), record.line);
    });
    await carry(this.context, session, target, batches);
    const guesses = plan.flatMap(({ field, column, spelling }) =>
      field.type.kind === 'string' ? [] : this.#guesses(column, spelling),
    );
    return {
      digest: pass.digest(),
      present: plan.map(({ index }) => index),
      remarks: [...rows.remarks(), ...guesses],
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

  /** Whether 1,234 or 01/02/2026 has one reading can hang on the file's last line. */
  async #spelled(task: Task) {
    const { names, dialect } = this.layout;
    const all = await this.#columns.get('', async () => {
      const columns = names.map((name) => new CsvColumn(name ?? '', this.file.options.dateOrder));
      for await (const rows of new CsvRows(new Pass(this.file, task), this.layout).batches())
        for (const { fields, line } of rows)
          columns.forEach((column, at) => {
            column.add(fields[at], line);
          });
      return columns;
    });
    const spellingOf = speller(all, dialect.delimiter, this.file.options);
    return all
      .map((column, at) => ({ column, at, spelling: spellingOf(column) }))
      .filter(({ column }) => column.name !== '');
  }
}

/** `known` are the names of the table's columns, which help to find a header. */
export async function textReader(
  context: EngineContext,
  file: SourceFile,
  known: string[],
  task: Task,
): Promise<Reader> {
  const start = await startOf(new Pass(file, task), SAMPLE_LENGTH);
  const format =
    file.options.format ?? formatByName(file.name) ?? (looksLikeJson(start.text) ? 'jsonl' : 'csv');
  if (format === 'jsonl') return new JsonReader(context, file, start.text);
  // A header and a row, however wide they are.
  const { text, isWhole } = await startOf(new Pass(file, task), SAMPLE_LENGTH, 2);
  return new CsvReader(context, file, findLayout(file, isWhole ? `${text}\n` : text, known));
}

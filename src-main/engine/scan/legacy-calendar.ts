import { DuckDBTypeId as Id, type DuckDBType } from '@duckdb/node-api';
import { invalidInput, LakewrightError, notSupported } from '../../contract/errors';
import { withParts } from '../../contract/hints';
import type { Session } from '../duckdb/session';
import { literalSql, quoteName } from '../duckdb/sql';
import { itemsOf } from '../duckdb/values';
import { GREGORIAN_START_DAY, ZONES_AGREE_MICROS } from '../model/calendar';
import { legacyZone, type LegacyZone } from './legacy-zones';
import { groupBySchema, readParquetSql, storedColumns, type StoredColumn } from './parquet-schema';

/**
 * Spark 2, and later versions in their LEGACY mode, count days in the Julian calendar up to 1582,
 * and give a zone its modern offset up to 1900. Spark rebases such values on reading, so that they
 * keep their date and time of day. A file's footer says whether it needs that.
 */

const VERSION_KEY = 'org.apache.spark.version';
const DATETIME_KEY = 'org.apache.spark.legacyDateTime';
const INT96_KEY = 'org.apache.spark.legacyINT96';
const SCHEMA_KEY = 'org.apache.spark.sql.parquet.row.metadata';
const ZONE_KEY = 'org.apache.spark.timeZone';

/** Without this in a footer, Spark in LEGACY mode rebases our dates, or refuses them. */
export const PROLEPTIC_KEY_VALUE = [VERSION_KEY, '4.0.0'] as const;
/** The same as a COPY option. */
export const PROLEPTIC_CALENDAR = `KV_METADATA {'${PROLEPTIC_KEY_VALUE.join(`': '`)}'}`;

/** From 0000-03-01 in the Julian calendar to 1970-01-01. */
const JULIAN_EPOCH_DAY = 719_470;
const JULIAN_CENTURY_DAYS = 36_525;
const REFUSAL = 'Cannot rebase a timestamp before 1900 from the time zone';
const UNMARKED_REFUSAL = 'Cannot tell the calendar of a date before 1582';
const ZONELESS_REFUSAL = 'Cannot tell the time zone of a timestamp before 1900';

/** The days to add to a date. Only the Julian calendar has a leap day in every century year. */
function driftSql(date: string): string {
  const day = `(${date} - DATE '1970-01-01')`;
  const century = `floor((${day} + ${JULIAN_EPOCH_DAY}) / ${JULIAN_CENTURY_DAYS})`;
  return `CASE WHEN ${day} < ${GREGORIAN_START_DAY} THEN CAST(2 - ${century} + floor(${century} / 4) AS INTEGER) ELSE 0 END`;
}

/** How to read the dates and timestamps of files that are alike in their footers. */
export class CalendarRebase {
  /** Whether the footer says which calendar it is. */
  readonly isKnown: boolean = true;

  constructor(
    /** For dates, and for timestamps that are stored as integers. */
    private readonly datetime: boolean,
    private readonly int96: boolean,
    /** Empty if it is unknown. */
    private readonly zoneName: string,
    private readonly zone: LegacyZone | undefined,
  ) {}

  get key(): string {
    return `${this.datetime} ${this.int96} ${this.zoneName}`;
  }

  date(sql: string): string {
    return this.datetime ? `(${sql} + ${driftSql(sql)})` : sql;
  }

  /** `sql` and the result are zoned. A value that cannot be rebased exactly becomes `otherwise`. */
  timestamp(sql: string, isInt96: boolean, otherwise = this.#refusalSql()): string {
    if (!(isInt96 ? this.int96 : this.datetime)) return sql;
    const local = `make_timestamp(epoch_us(${sql}) + ${this.zone?.modernOffset ?? 0})`;
    const rebased = this.zone?.instantSql(
      `${local} + to_days(${driftSql(`CAST(${local} AS DATE)`)})`,
    );
    return `CASE WHEN epoch_us(${sql}) < ${ZONES_AGREE_MICROS} THEN ${rebased ?? otherwise} ELSE ${sql} END`;
  }

  /** A column of the type that the file gives it, with all that it contains rebased. */
  column(column: StoredColumn, sql: string, depth = 0): string {
    const { type, physicalType, children } = column;
    if (!holdsDates(type)) return sql;
    const item = `old${depth}`;
    const child = (index: number, value: string) =>
      children[index] ? this.column(children[index], value, depth + 1) : value;
    switch (type.typeId) {
      case Id.DATE:
        return this.date(sql);
      case Id.LIST:
        return `list_transform(${sql}, lambda ${item}: ${child(0, item)})`;
      case Id.MAP:
        return `map_from_entries(list_transform(map_entries(${sql}), lambda ${item}:
          {'key': ${child(0, `(${item}).key`)}, 'value': ${child(1, `(${item}).value`)}}))`;
      case Id.STRUCT: {
        const members = type.entryNames
          .map(quoteName)
          .map((name, index) => `${name} := ${child(index, `(${sql}).${name}`)}`);
        return `CASE WHEN ${sql} IS NOT NULL THEN struct_pack(${members.join(', ')}) END`;
      }
      default:
        // DuckDB reads INT96 without a zone.
        if (physicalType === 'INT96')
          return `CAST(${this.timestamp(`CAST(${sql} AS TIMESTAMPTZ)`, true)} AS TIMESTAMP)`;
        return type.typeId === Id.TIMESTAMP_TZ ? this.timestamp(sql, false) : sql;
    }
  }

  #refusalSql(): string {
    const text = this.zoneName ? `${REFUSAL} ${this.zoneName}` : ZONELESS_REFUSAL;
    return `error(${literalSql({ kind: 'string' }, text)})`;
  }
}

/**
 * Spark before 2.4.6 records neither its version nor its calendar. Later versions read such a file
 * in either calendar, or refuse it, depending on their settings. So we refuse the values on which
 * the two differ.
 */
class Unmarked extends CalendarRebase {
  override readonly isKnown = false;

  constructor() {
    super(true, true, '', undefined);
  }

  override date(sql: string): string {
    return `CASE WHEN ${sql} < DATE '1582-10-15' THEN error('${UNMARKED_REFUSAL}') ELSE ${sql} END`;
  }

  override timestamp(sql: string): string {
    return `CASE WHEN ${sql} < TIMESTAMPTZ '1582-10-15 00:00:00+00' THEN error('${UNMARKED_REFUSAL}') ELSE ${sql} END`;
  }
}

export function holdsDates(type: DuckDBType): boolean {
  switch (type.typeId) {
    case Id.STRUCT:
      return type.entryTypes.some(holdsDates);
    case Id.LIST:
      return holdsDates(type.valueType);
    case Id.MAP:
      return holdsDates(type.keyType) || holdsDates(type.valueType);
    default:
      return [Id.DATE, Id.TIMESTAMP, Id.TIMESTAMP_TZ, Id.TIMESTAMP_MS].includes(type.typeId);
  }
}

function explainRefusal(message: string): LakewrightError | undefined {
  if (message.includes(UNMARKED_REFUSAL)) {
    return notSupported(
      'Cannot read a date before 1582-10-15 in a file of Spark before 2.4.6: the file does not name its calendar, so engines read different dates from it.',
      'Rewrite those rows in Spark, with spark.sql.parquet.datetimeRebaseModeInRead and int96RebaseModeInRead set to LEGACY.',
    );
  }
  if (message.includes(ZONELESS_REFUSAL)) {
    return invalidInput(
      'A file of Spark before 3.2 holds a timestamp before 1900, and does not name the time zone that its value depends on.',
      withParts`Nothing was changed. Give the time zone of the jobs that wrote it, with ${{ option: 'timeZone' }}.`,
    );
  }
  const zone = message.split(`${REFUSAL} `)[1]?.split('\n')[0];
  if (zone === undefined) return undefined;
  return notSupported(
    `Cannot read a timestamp before 1900 that Spark wrote in its legacy calendar, in the time zone ${zone}: Lakewright does not have the offsets that Spark gives that zone.`,
    'Rewrite those rows in Spark, with spark.sql.parquet.datetimeRebaseModeInWrite and int96RebaseModeInWrite set to CORRECTED.',
  );
}

const writingZones = new WeakMap<Session, string>();

/** A rewrite makes a rebased value permanent, so its session takes a stated zone, or none. */
export function rebaseForWriting(session: Session, statedZone: string | undefined): void {
  writingZones.set(session, statedZone ?? '');
}

const assuming = new WeakSet<Session>();

/** Whether the session has read a legacy file in the reader's zone, which a rewrite must not do. */
export const hasAssumedZone = (session: Session): boolean => assuming.has(session);

/**
 * The rebase for each file in the legacy calendar, by path. As in Spark, a file whose footer names
 * no time zone is read in the reader's zone.
 */
export async function rebasesOf(
  session: Session,
  paths: string[],
  readerZone = 'UTC',
): Promise<Map<string, CalendarRebase>> {
  const rebases = new Map<string, CalendarRebase>();
  if (paths.length === 0) return rebases;
  const valueOf = (key: string) =>
    `any_value(CASE WHEN key = '${key}' THEN coalesce(try(decode(value)), '') END)`;
  // Spark compares versions as text. Other writers' files are proleptic.
  const rows = await session.rows(`
    SELECT version IS NULL, datetime, int96, zone, list(file_name) FROM (
      SELECT file_name, ${valueOf(VERSION_KEY)} AS version, ${valueOf(ZONE_KEY)} AS zone,
        bool_or(key = '${SCHEMA_KEY}') AS by_spark,
        version < '3.0.0' OR ${valueOf(DATETIME_KEY)} IS NOT NULL AS datetime,
        version < '3.1.0' OR ${valueOf(INT96_KEY)} IS NOT NULL AS int96
      FROM parquet_kv_metadata(${await session.fileList([...new Set(paths)])}) GROUP BY file_name
    ) WHERE CASE WHEN version IS NULL THEN by_spark ELSE datetime OR int96 END GROUP BY ALL`);
  for (const [isUnmarked, datetime, int96, named, files] of rows) {
    if (named === null && !writingZones.has(session)) assuming.add(session);
    const zoneName = String(named ?? writingZones.get(session) ?? readerZone);
    const zone = isUnmarked || !zoneName ? undefined : await legacyZone(session, zoneName);
    if (!zone) session.explainFailures((message) => Promise.resolve(explainRefusal(message)));
    const rebase = isUnmarked
      ? new Unmarked()
      : new CalendarRebase(datetime === true, int96 === true, zoneName, zone);
    for (const path of itemsOf(files)) rebases.set(String(path), rebase);
  }
  return rebases;
}

/** Like `readParquetSql`, with the dates that Spark reads. Undefined unless the file is legacy. */
export async function readRebasedSql(session: Session, path: string): Promise<string | undefined> {
  const rebase = (await rebasesOf(session, [path])).get(path);
  const [group] = rebase ? await groupBySchema(session, [path]) : [];
  if (!rebase || !group) return undefined;
  const reader = await readParquetSql(session, [path]);
  const columns = await storedColumns(session, group);
  const names = [...(await session.columns(`FROM ${reader}`)).keys()];
  const values = columns.map(
    (column, at) => `${rebase.column(column, `s${at}`)} AS ${quoteName(names[at] ?? '')}`,
  );
  const aliases = columns.map((_, at) => `s${at}`);
  return `(SELECT ${values.join(', ')} FROM ${reader} AS stored(${aliases.join(', ')}))`;
}

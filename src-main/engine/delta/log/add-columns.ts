import type { DuckDBValue } from '@duckdb/node-api';
import type { Session } from '../../duckdb/session';
import { membersOf, type Members } from './checkpoint-source';
import type { FileSums } from './sums';

/** SQL over a checkpoint's `add` column. Where JavaScript does the same job, the two must agree. */

export const PATH = '"add".path';
export const SIZE = '"add".size';
export const IS_ADD = `${PATH} IS NOT NULL`;
/** An `add` that `toAdd` refuses. */
export const IS_INVALID = `(${SIZE} IS NULL OR ${PATH} = '')`;

/** A row's "place" is its position across all of a checkpoint's parts. A double holds it. */
export const PLACES_PER_PART = 2 ** 32;
export const PLACE = `CAST(CAST(file_index AS BIGINT) * ${PLACES_PER_PART} + file_row_number AS DOUBLE)`;

/** `actionFileName` in SQL. Null if DuckDB cannot decode the path, so JavaScript must check. */
export const FILE_NAME = `parse_filename(
  CASE WHEN contains(${PATH}, '%') THEN try(url_decode(${PATH})) ELSE ${PATH} END, false, 'forward_slash')`;

export async function namedIn(session: Session, names: Set<string>): Promise<string> {
  if (names.size === 0) return 'false';
  const rows = [...names].map((name) => [name]);
  return `coalesce(${FILE_NAME} IN (FROM ${await session.temporaryTable('name VARCHAR', rows)}), true)`;
}

/** Selects at least the rows between two places, in a form that lets DuckDB skip the others. */
export function around(first: number, last: number): string {
  const [from = 0, to = 0] = [first, last].map((place) => Math.floor(place / PLACES_PER_PART));
  const parts = `file_index BETWEEN ${from} AND ${to}`;
  if (from !== to) return parts;
  return `${parts} AND file_row_number BETWEEN ${first % PLACES_PER_PART} AND ${last % PLACES_PER_PART}`;
}

/** The condition that leaves out the rows at these places. */
export async function notAt(session: Session, places: number[]): Promise<string> {
  if (places.length === 0) return 'true';
  const rows = places.map((place) => [place]);
  return `${PLACE} NOT IN (FROM ${await session.temporaryTable('place DOUBLE', rows)})`;
}

/** The aggregates that `toSums` reads, over the columns `size` and `live`. */
export const SUMS = 'count(*), sum(size), sum(live), count(*) - count(live)';

export function toSums(row: DuckDBValue[]): FileSums {
  const [files = 0, bytes = 0, rows = 0, uncounted = 0] = row.slice(0, 4).map(Number);
  return { files, bytes, rows, uncounted };
}

/** The SQL that depends on which fields the checkpoint's writer gave the `add` struct. */
export class AddColumns {
  constructor(readonly members: Members) {}

  /** SQL for a field of `add`, or `NULL` if the writer left the field out. */
  member(name: string, inner?: string): string {
    const type = this.members.get(name);
    if (!type || (inner !== undefined && !membersOf(type).has(inner))) return 'NULL';
    return `"add".${name}${inner === undefined ? '' : `.${inner}`}`;
  }

  get stats(): string {
    return `CAST(${this.member('stats')} AS VARCHAR)`;
  }

  /** The partition values as JSON text, which DuckDB groups twice as fast as a map. */
  get partition(): string {
    return `coalesce(CAST(to_json(${this.member('partitionValues')}) AS VARCHAR), 'null')`;
  }

  /** Matches `liveRecords`. */
  get liveRecords(): string {
    return `coalesce(
      TRY_CAST(regexp_extract(${this.stats}, '^\\{"numRecords":(\\d{1,15})[,}]', 1) AS BIGINT),
      try(CAST(${this.stats} ->> '$.numRecords' AS BIGINT)),
      ${this.member('stats_parsed', 'numRecords')}
    ) - coalesce(${this.member('deletionVector', 'cardinality')}, 0)`;
  }
}

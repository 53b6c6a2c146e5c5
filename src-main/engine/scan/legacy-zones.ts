import type { Session } from '../duckdb/session';
import { literalSql } from '../duckdb/sql';

/** A writer's time zone, as Spark sees it when it rebases a timestamp. */
export interface LegacyZone {
  /** The standard offset in microseconds, which the legacy calendar applies to all old times. */
  modernOffset: number;
  /** SQL that turns a local time into an instant, by the zone's true historical offset. */
  instantSql(local: string): string;
}

/** Spark rebases by the time zone database of that year. */
const EDITION = 2022;

/** The database has since revised these, so DuckDB's offsets are not Spark's. */
const REVISED = new Set(
  `Africa/Blantyre Africa/Bujumbura Africa/Casablanca Africa/El_Aaiun Africa/Gaborone Africa/Harare
  Africa/Kigali Africa/Lubumbashi Africa/Lusaka Africa/Maputo America/Matamoros America/Nipigon
  America/Rainy_River America/Thunder_Bay America/Yellowknife Antarctica/Casey Antarctica/Vostok
  Asia/Choibalsan Asia/Manila Europe/Uzhgorod Europe/Zaporozhye
  America/Ciudad_Juarez America/Coyhaique CAT`.split(/\s+/),
);

/** Offsets in hours of zones that later time zone databases made aliases of cities. */
const FIXED = new Map(
  Object.entries({ WET: 0, CET: 1, MET: 1, EET: 2, EST: -5, MST: -7, HST: -10 }),
);

const HOUR = 3_600_000_000;

/** Spark uses `java.util.TimeZone`, which reads an offset without the GMT prefix as zero. */
function fixedOffset(name: string): number | undefined {
  const [, sign, hours, minutes = '0'] = /^GMT([+-])(\d\d?):?(\d\d)?$/.exec(name) ?? [];
  if (sign) return Number(`${sign}1`) * (Number(hours) * HOUR + (Number(minutes) * HOUR) / 60);
  if (/^(Z|(Etc\/)?UTC|UT|GMT|(UTC?)?[+-][\d:]+)$/.test(name)) return 0;
  const fixed = FIXED.get(name);
  return fixed === undefined ? undefined : fixed * HOUR;
}

const modernOffsets = new Map<string, number | undefined>();

async function modernOffsetOf(session: Session, zone: string): Promise<number | undefined> {
  const offsets = ['01', '07']
    .map((month) => `TIMESTAMPTZ '${EDITION}-${month}-15'`)
    .map((time) => `epoch_us(timezone(name, ${time})) - epoch_us(${time})`);
  const [row] = await session.rows(
    `SELECT least(${offsets.join(', ')}) FROM pg_timezone_names() WHERE name = ${zone}`,
  );
  return row && Number(row[0]);
}

/** Undefined where we cannot tell exactly what Spark reads. */
export async function legacyZone(session: Session, name: string): Promise<LegacyZone | undefined> {
  const fixed = fixedOffset(name);
  if (fixed !== undefined) {
    const instantSql = (local: string) => `make_timestamptz(epoch_us(${local}) - (${fixed}))`;
    return { modernOffset: fixed, instantSql };
  }
  if (REVISED.has(name)) return undefined;
  const zone = literalSql({ kind: 'string' }, name);
  if (!modernOffsets.has(name)) modernOffsets.set(name, await modernOffsetOf(session, zone));
  const modernOffset = modernOffsets.get(name);
  if (modernOffset === undefined) return undefined;
  return { modernOffset, instantSql: (local) => `timezone(${zone}, ${local})` };
}

/** Proleptic Gregorian dates over the whole range of the formats, which `Date` does not cover. */

const DAYS_PER_ERA = 146_097;
/** From 0000-03-01, where eras start so that leap days fall at a year's end, to 1970-01-01. */
const EPOCH_DAY = 719_468;

/** 1582-10-15. Spark's legacy calendar is Julian before it. */
export const GREGORIAN_START_DAY = -141_427n;
/** 1900-01-01 in UTC. From then on, the legacy calendar changes no timestamp in any zone. */
export const ZONES_AGREE_MICROS = -2_208_988_800_000_000n;

export interface CivilDate {
  year: number;
  month: number;
  day: number;
}

export function floorDivide(value: bigint, divisor: bigint): bigint {
  const quotient = value / divisor;
  return value % divisor < 0n ? quotient - 1n : quotient;
}

function daysBeforeYear(yearOfEra: number): number {
  return (
    yearOfEra * 365 +
    Math.floor(yearOfEra / 4) -
    Math.floor(yearOfEra / 100) +
    Math.floor(yearOfEra / 400)
  );
}

function daysBeforeMonth(monthFromMarch: number): number {
  return Math.floor((153 * monthFromMarch + 2) / 5);
}

export function toEpochDay({ year, month, day }: CivilDate): number {
  const marchYear = month <= 2 ? year - 1 : year;
  const era = Math.floor(marchYear / 400);
  const dayOfEra =
    daysBeforeYear(marchYear - era * 400) + daysBeforeMonth((month + 9) % 12) + day - 1;
  return era * DAYS_PER_ERA + dayOfEra - EPOCH_DAY;
}

export function fromEpochDay(epochDay: number): CivilDate {
  const era = Math.floor((epochDay + EPOCH_DAY) / DAYS_PER_ERA);
  const dayOfEra = epochDay + EPOCH_DAY - era * DAYS_PER_ERA;
  let yearOfEra = Math.floor(dayOfEra / 365);
  if (daysBeforeYear(yearOfEra) > dayOfEra) yearOfEra -= 1;
  const dayOfYear = dayOfEra - daysBeforeYear(yearOfEra);
  const monthFromMarch = Math.floor((5 * dayOfYear + 2) / 153);
  const month = ((monthFromMarch + 2) % 12) + 1;
  return {
    year: era * 400 + yearOfEra + (month <= 2 ? 1 : 0),
    month,
    day: dayOfYear - daysBeforeMonth(monthFromMarch) + 1,
  };
}

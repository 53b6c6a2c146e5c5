import { type Risk, warning } from '../../../contract/plans';
import type { FileChanges } from '../../model/data-file';
import { HOUR } from '../../model/maintenance';
import type { DeltaSnapshot } from '../snapshot';

export const RETENTION_SETTING = 'delta.deletedFileRetentionDuration';
const DEFAULT_RETENTION = 7 * 24 * HOUR;
const UNITS: Record<string, number> = {
  week: 168 * HOUR,
  day: 24 * HOUR,
  hour: HOUR,
  minute: 60_000,
  second: 1000,
  millisecond: 1,
  microsecond: 0.001,
};

const PART = /(\d+(?:\.\d+)?)\s*([a-z]+?)s?\b/g;

/** In milliseconds. Null where it is not an interval that Spark would take. */
export function parseInterval(written: string): number | null {
  const text = written.toLowerCase();
  const parts = [...text.matchAll(PART)].map(
    ([, count, unit = '']) => Number(count) * (UNITS[unit] ?? NaN),
  );
  const total = parts.reduce((sum, part) => sum + part, 0);
  const isWhole = /^\s*(?:interval)?\s*$/.test(text.replaceAll(PART, ''));
  return isWhole && parts.length > 0 && Number.isFinite(total) ? total : null;
}

export function statedRetention({ definition }: DeltaSnapshot): number | null {
  const text = definition.property(RETENTION_SETTING);
  return text === undefined ? DEFAULT_RETENTION : parseInterval(text);
}

export function deletedFileRetention(snapshot: DeltaSnapshot): number {
  return statedRetention(snapshot) ?? DEFAULT_RETENTION;
}

/** Warns of files past their retention. A vacuum may delete them, unseen by any conflict check. */
export async function vacuumRisks(
  base: DeltaSnapshot,
  source: DeltaSnapshot,
  files: FileChanges,
): Promise<Risk[]> {
  if (files.added.length === 0) return [];
  const age = base.log.context.now() - ((await source.timestamp()) ?? -Infinity);
  if (age <= deletedFileRetention(base)) return [];
  const message = `Version ${source.version} is older than the table keeps removed files for. They are all still there, but a vacuum that is running now could delete them: make sure that none is.`;
  return [warning('past-retention', message)];
}

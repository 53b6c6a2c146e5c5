import type { Risk } from '../../../contract/plans';
import type { FileChanges } from '../../model/data-file';
import type { DeltaSnapshot } from '../snapshot';

const HOUR = 3_600_000;
const DEFAULT_RETENTION = 7 * 24 * HOUR;
const UNITS: Record<string, number> = {
  week: 168 * HOUR,
  day: 24 * HOUR,
  hour: HOUR,
  minute: 60_000,
  second: 1000,
  millisecond: 1,
};

function deletedFileRetention({ definition }: DeltaSnapshot): number {
  const parts = [
    ...(definition.property('delta.deletedFileRetentionDuration') ?? '')
      .toLowerCase()
      .matchAll(/(\d+)\s*([a-z]+?)s?\b/g),
  ];
  return parts.length === 0
    ? DEFAULT_RETENTION
    : parts.reduce((total, [, count, unit = '']) => total + Number(count) * (UNITS[unit] ?? 0), 0);
}

/** Files removed longer ago than the retention are a vacuum's to delete, and no conflict check sees that. */
export async function vacuumRisks(
  base: DeltaSnapshot,
  source: DeltaSnapshot,
  files: FileChanges,
): Promise<Risk[]> {
  if (files.added.length === 0) return [];
  const age = base.log.context.now() - ((await source.timestamp()) ?? -Infinity);
  if (age <= deletedFileRetention(base)) return [];
  const message = `Version ${source.version} is older than the table keeps removed files for. They are all still there, but a vacuum that is running now could delete them: make sure that none is.`;
  return [{ code: 'past-retention', severity: 'warning', message }];
}

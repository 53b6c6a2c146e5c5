import { z } from 'zod';
import { option, repeatedOption } from './flags';
import type { ErrorData } from './errors';
import { sql, zoned } from './sql';
import { tableAddress } from './tables';
import { bytes, plural } from './text';

/** No clean-up reaches closer to the present than this, whatever the table or the user says. */
export const FLOOR_HOURS = 24;
export const MAX_RETAIN_HOURS = 1_000_000;
export const MIN_TARGET_BYTES = 2 ** 16;

const text = z.string().min(1);
const retention = {
  /** By default, what the table says. */
  retainHours: z.number().min(0).max(MAX_RETAIN_HOURS).optional(),
  /** The time that ages are measured from. A plan fixes it, so that waiting never widens it. */
  asOf: z.iso.datetime().optional(),
};

const optimizeIntent = z.strictObject({
  kind: z.literal('optimize'),
  ...zoned,
  /** Only the files that may hold a matching row. */
  where: sql.optional(),
  sortBy: z.array(text).min(1).optional(),
  targetBytes: z.int().min(MIN_TARGET_BYTES).optional(),
});
const checkpointIntent = z.strictObject({ kind: z.literal('checkpoint') });
const vacuumIntent = z.strictObject({ kind: z.literal('vacuum'), ...retention });
const expireIntent = z.strictObject({
  kind: z.literal('expire'),
  ...retention,
  retainLast: z.int().min(1).optional(),
});

export const maintenanceIntents = [
  optimizeIntent,
  checkpointIntent,
  vacuumIntent,
  expireIntent,
] as const;
export type OptimizeIntent = z.infer<typeof optimizeIntent>;
export type CleanupIntent = z.infer<typeof vacuumIntent | typeof expireIntent>;
/** Maintenance that is not an ordinary commit. */
export type ChoreIntent = CleanupIntent | z.infer<typeof checkpointIntent>;
export type MaintenanceIntent = ChoreIntent | OptimizeIntent;

export function isChoreIntent(intent: { kind: string }): intent is ChoreIntent {
  return ['checkpoint', 'vacuum', 'expire'].includes(intent.kind);
}

export function isMaintenanceIntent(intent: { kind: string }): intent is MaintenanceIntent {
  return intent.kind === 'optimize' || isChoreIntent(intent);
}

export function maintenanceCommand(intent: MaintenanceIntent) {
  const options = [
    ...('where' in intent ? option('--where', intent.where) : []),
    ...('sortBy' in intent ? repeatedOption('--sort-by', intent.sortBy) : []),
    ...('targetBytes' in intent ? option('--target-size', intent.targetBytes) : []),
    ...('retainHours' in intent ? option('--retain-hours', intent.retainHours) : []),
    ...('retainLast' in intent ? option('--retain-last', intent.retainLast) : []),
  ];
  return { command: [intent.kind], options };
}

/** `gone`: some of its files had been deleted already. */
export const versionFates = ['gone', 'lost', 'kept'] as const;
export type VersionFate = (typeof versionFates)[number];

const versionMark = z.strictObject({ version: z.string(), timestamp: z.string().nullable() });
/** Versions that follow one another in time and share a fate. */
const versionRun = z.strictObject({
  fate: z.enum(versionFates),
  count: z.number(),
  first: versionMark,
  last: versionMark,
});
export type VersionRun = z.infer<typeof versionRun>;

export const cleanupDetail = z.strictObject({
  /** What is younger than this stays. */
  cutoff: z.string(),
  /** What is deleted. */
  files: z.number(),
  bytes: z.number(),
  versionNoun: z.string(),
  /** Oldest first. */
  versions: z.array(versionRun),
});
export type CleanupDetail = z.infer<typeof cleanupDetail>;

export interface CleanupOutcome {
  /** The files that storage has confirmed to be gone. */
  files: number;
  bytes: number;
  /** Planned files that stay, since they had changed or were needed again. */
  spared: number;
  /** Why the deleting ended early. */
  stopped: ErrorData | null;
}

export interface DoomedFile {
  /** Relative to the table. */
  path: string;
  size: number;
  modified: string;
}

export interface RetentionTerms {
  /** What applies unless the user says otherwise. */
  hours: number;
  floorHours: number;
  refusal: ErrorData | null;
}

export interface MaintenanceStatus {
  compaction: {
    targetBytes: number;
    files: number;
    /** What a compaction with no options would rewrite, and into how many files. */
    rewrites: { files: number; bytes: number; into: number };
    filesWithDeletes: number;
    refusal: ErrorData | null;
  };
  /** Null where the format has none. */
  checkpoints: {
    lastVersion: string | null;
    commitsSince: number;
    interval: number;
    refusal: ErrorData | null;
  } | null;
  /** Null where a vacuum is what retires old versions. */
  expiry: (RetentionTerms & { retainLast: number; versions: number }) | null;
  vacuum: RetentionTerms;
}

export const maintenanceInputs = {
  'maintenance.status': z.strictObject({ address: tableAddress }),
  /** The files that a clean-up's plan deletes. */
  'maintenance.files': z.strictObject({
    address: tableAddress,
    plan: z.unknown(),
    offset: z.int().min(0),
    limit: z.int().min(1).max(10_000),
  }),
};

export interface MaintenanceOutputs {
  'maintenance.status': MaintenanceStatus;
  'maintenance.files': { files: DoomedFile[]; total: number };
}

export function duration(hours: number): string {
  return hours > 24 && hours % 24 === 0 ? plural(hours / 24, 'day') : plural(hours, 'hour');
}

export function versionsWith(fate: VersionFate, runs: VersionRun[]): number {
  return runs.reduce((total, run) => total + (run.fate === fate ? run.count : 0), 0);
}

export const FATE_LABELS: Record<VersionFate, string> = {
  gone: 'Already unrestorable',
  lost: 'Lost for good',
  kept: 'Kept',
};

/** Reads `134217728`, `128m`, `128 MB` or `1.5GiB`. Units are powers of 1,024, as in Spark. */
export function parseSize(size: string): number | undefined {
  const [, digits, unit = ''] = /^\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])i?)?b?\s*$/i.exec(size) ?? [];
  const power = unit === '' ? 0 : 'kmgt'.indexOf(unit.toLowerCase()) + 1;
  const value = Math.round(Number(digits) * 1024 ** power);
  return Number.isSafeInteger(value) ? value : undefined;
}

export function describeSweep({ files, bytes: size, spared }: CleanupOutcome): string {
  const left = spared > 0 ? ` Kept ${plural(spared, 'file')} that changed or came back.` : '';
  return `Deleted ${plural(files, 'file')} and freed ${bytes(size)}.${left}`;
}

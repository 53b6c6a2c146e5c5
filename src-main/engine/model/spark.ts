import type { Snapshot } from './snapshot';

export type SparkRow = Record<string, unknown>;
export type SparkQuery = (sql: string) => Promise<SparkRow[]>;

/** A table's name on a cluster: its parts, each quoted where it must be. */
export type SparkName = string[];

/** Each part is Spark SQL already. */
export interface SparkCompaction {
  where: string | undefined;
  sortBy: string[];
  targetBytes: number;
  /** Makes a string literal. */
  literal: (text: string) => string;
}

/** What Spark has under a name, beside what we have. */
export interface SparkView {
  /** The folder, as Spark spells it. */
  location: string;
  isSameState: boolean;
}

/** How Spark is spoken to about a format's tables. */
export interface SparkDialect {
  /** What the cluster most likely calls the table. The parts are not quoted. */
  readonly likelyName: string[];
  /** The session setting whose value Spark records in its commits. */
  readonly markSetting: string;
  /** False where a commit without the mark may still be the job's. */
  readonly marksEveryCommit: boolean;
  view(query: SparkQuery, name: SparkName, base: Snapshot): Promise<SparkView>;
  compaction(name: SparkName, how: SparkCompaction): string[];
}

import { isContended, UNNAMED_WRITER } from '../../../src-main/contract/conflict-text';
import type { TrailCommit, WriterTally } from '../../../src-main/contract/conflicts';
import { plural } from '../../../src-main/contract/text';

/** The geometry of the lanes and the heat map, which share one axis. */

const MOST_LANES = 24;
const MOST_PARTITIONS = 10;
/** With less room than this for each commit, commits are drawn in bins. */
const NARROWEST_COMMIT = 7;
const BIN_WIDTH = 9;
/** A pause widens the gap by at most this many columns, so that bursts stay readable. */
const LONGEST_PAUSE = 1.5;
const FEWEST_SHOWN = 10;

/** Indexes into the commits; `to` is exclusive. */
export interface CommitRange {
  from: number;
  to: number;
}

export interface ChartColumn extends CommitRange {
  x: number;
  width: number;
}

export interface Lane {
  name: string;
  note: string;
}

export interface ChartCell {
  column: ChartColumn;
  commits: number;
  /** Races in a lane, and contested commits in a partition. */
  hot: number;
}

export function lanesOf(writers: WriterTally[]): {
  lanes: Lane[];
  laneOf: (commit: TrailCommit) => number;
} {
  const own = writers.length > MOST_LANES ? writers.slice(0, MOST_LANES - 1) : writers;
  const indexes = new Map(own.map(({ name }, index) => [name, index]));
  const lanes = own.map(({ name, commits, races, unrecorded }) => ({
    name: name ?? UNNAMED_WRITER,
    note: unrecorded * 2 > commits ? 'no read version' : plural(races, 'race'),
  }));
  if (own.length < writers.length)
    lanes.push({ name: plural(writers.length - own.length, 'other writer'), note: '' });
  return { lanes, laneOf: ({ writer }) => indexes.get(writer) ?? own.length };
}

/** The centre of each commit in the range, from 0 to `width`. */
function positions(commits: TrailCommit[], width: number): number[] {
  const times = commits.map(({ timestamp }) => Date.parse(timestamp) || 0);
  const gaps = times.slice(1).map((time, index) => Math.max(0, time - (times[index] ?? time)));
  const usual = Math.max(1, gaps.toSorted((left, right) => left - right)[gaps.length >> 1] ?? 1);
  const stops = [1];
  for (const gap of gaps)
    stops.push((stops.at(-1) ?? 0) + 1 + Math.min(LONGEST_PAUSE, gap / usual / 2));
  const scale = width / ((stops.at(-1) ?? 0) + 1);
  return stops.map((stop) => stop * scale);
}

export class CommitAxis {
  readonly columns: ChartColumn[] = [];
  /** Whether each commit has a column to itself. */
  readonly isDetailed: boolean;
  readonly #centres: number[];

  constructor(
    commits: TrailCommit[],
    readonly range: CommitRange,
    width: number,
  ) {
    const centres = (this.#centres = positions(commits.slice(range.from, range.to), width));
    this.isDetailed = (range.to - range.from) * NARROWEST_COMMIT <= width;
    for (let index = range.from; index < range.to; index++) {
      const centre = centres[index - range.from] ?? 0;
      const last = this.columns.at(-1);
      if (this.isDetailed) {
        const after = (centres[index - range.from + 1] ?? width + (width - centre)) + centre;
        const x = last ? last.x + last.width : 0;
        this.columns.push({ from: index, to: index + 1, x, width: after / 2 - x });
        continue;
      }
      const x = Math.floor(centre / BIN_WIDTH) * BIN_WIDTH;
      if (last?.x === x) last.to++;
      else this.columns.push({ from: index, to: index + 1, x, width: BIN_WIDTH });
    }
  }

  /** A commit before the range lies at the left edge. */
  x(index: number): number {
    return this.#centres[index - this.range.from] ?? 0;
  }

  /** Columns about `spacing` apart, to label. */
  ticks(spacing: number): ChartColumn[] {
    let next = 0;
    return this.columns.filter(({ x }) => x >= next && (next = x + spacing));
  }
}

/** For each key, a cell in every column where a commit has that key. */
function cellsBy<Key>(
  commits: TrailCommit[],
  columns: ChartColumn[],
  keysOf: (commit: TrailCommit) => Key[],
  isHot: (commit: TrailCommit, key: Key) => boolean,
): Map<Key, ChartCell[]> {
  const rows = new Map<Key, ChartCell[]>();
  for (const column of columns) {
    for (const commit of commits.slice(column.from, column.to)) {
      for (const key of keysOf(commit)) {
        const cells = rows.get(key) ?? [];
        if (cells.at(-1)?.column !== column) cells.push({ column, commits: 0, hot: 0 });
        const cell = cells.at(-1) as ChartCell;
        cell.commits++;
        cell.hot += Number(isHot(commit, key));
        rows.set(key, cells);
      }
    }
  }
  return rows;
}

export function laneCells(
  commits: TrailCommit[],
  { columns }: CommitAxis,
  laneOf: (commit: TrailCommit) => number,
): Map<number, ChartCell[]> {
  return cellsBy(
    commits,
    columns,
    (commit) => [laneOf(commit)],
    ({ passed }) => passed > 0,
  );
}

/** The partitions most contested in the range, and how many others were written. */
export function heatRows(commits: TrailCommit[], { columns }: CommitAxis) {
  const total = (cells: ChartCell[], measure: 'commits' | 'hot') =>
    cells.reduce((sum, cell) => sum + cell[measure], 0);
  const cells = cellsBy(
    commits,
    columns,
    ({ partitions }) => partitions,
    ({ contested }, name) => contested.includes(name),
  );
  const rows = [...cells]
    .map(([name, own]) => ({
      name,
      cells: own,
      hot: total(own, 'hot'),
      commits: total(own, 'commits'),
    }))
    .sort((left, right) => right.hot - left.hot || right.commits - left.commits);
  return {
    rows: rows.slice(0, MOST_PARTITIONS),
    others: Math.max(0, rows.length - MOST_PARTITIONS),
  };
}

/** As near to `size` commits around `centre` as there are. */
export function rangeAround(centre: number, size: number, total: number): CommitRange {
  const length = Math.min(total, Math.max(FEWEST_SHOWN, Math.round(size)));
  const from = Math.max(0, Math.min(total - length, Math.round(centre - length / 2)));
  return { from, to: from + length };
}

/** The next contended commit in a direction, or -1. */
export function nextRace(commits: TrailCommit[], from: number, direction: 1 | -1): number {
  return direction > 0
    ? commits.findIndex((commit, index) => index > from && isContended(commit))
    : commits.findLastIndex((commit, index) => index < from && isContended(commit));
}

import { count, plural } from '../../../contract/text';
import type { Flag } from '../../../contract/tracing';
import { formatScalar } from '../../model/scalars';
import {
  isInteger,
  pathName,
  type Leaf,
  type PrimitiveType,
  type Scalar,
} from '../../model/schema';
import { parseInstant, TICKS_PER_SECOND } from '../../model/temporal';
import type { StepStatistics } from './column-statistics';
import type { Bound } from './file-statistics';
import type { RowFlow } from './row-flags';
import { UNUSUAL_FACTOR, usualValues } from './usual';

/** Fewer rows say too little about a column to call anything unusual. */
const LEAST_ROWS = 20;
const LEAST_NULLS = 10;
/** In standard deviations of what the column's rate of nulls would give by chance. */
const NULL_DEVIATIONS = 5;
/** How many times the column's whole range a bound must move by. */
const RANGE_FACTOR = 4;
/** A column that first reaches zero must have stopped this many average gaps short of it. */
const GAP_FACTOR = 20;
/** One bad job may run twice, so it takes this many others to make a pattern. */
const LEAST_OTHERS = 2;
const DAY = 86_400_000;

/** A judged commit, with the column before and after it. */
interface Move {
  flow: RowFlow;
  before: StepStatistics;
  after: StepStatistics;
}

/** Those of the moves whose measure is above zero, and far above that of their peers. */
function unusual(moves: Move[], measure: (move: Move) => number): Move[] {
  const measured = moves.map((move) => ({
    move,
    operation: move.flow.commit.operation,
    value: Math.max(0, measure(move)),
  }));
  return [...usualValues(measured, LEAST_OTHERS)].flatMap(([{ move, value }, usual]) =>
    value > UNUSUAL_FACTOR * usual ? [move] : [],
  );
}

/** The nulls that the commit added to the files, if the column's rate cannot explain them. */
function surplusNulls({ flow: { stored }, before, after }: Move): number {
  if (before.storedNulls === null || after.storedNulls === null) return 0;
  const rate = before.storedNulls / stored.before;
  const gained = after.storedNulls - before.storedNulls;
  const expected = rate * Math.max(0, stored.written - stored.removed);
  const chance = NULL_DEVIATIONS * Math.sqrt(rate * (1 - rate) * stored.written);
  return gained >= LEAST_NULLS && gained > 2 * expected + chance ? gained : 0;
}

/** Times as milliseconds. NaN for a type whose values have no distances. */
function toNumber(type: PrimitiveType, value: Scalar | undefined): number {
  if (typeof value !== 'bigint') return typeof value === 'number' ? value : NaN;
  if (type.kind === 'date') return Number(value) * DAY;
  if (type.kind === 'timestamp')
    return (Number(value) / Number(TICKS_PER_SECOND[type.unit])) * 1000;
  if (type.kind === 'decimal') return Number(value) / 10 ** type.scale;
  return isInteger(type) ? Number(value) : NaN;
}

class BoundJudge {
  constructor(
    private readonly type: PrimitiveType,
    private readonly end: 'min' | 'max',
  ) {}

  /** How far the bound moved outwards. */
  distance({ before, after }: Move): number {
    const change = this.#at(after) - this.#at(before);
    return (this.end === 'max' ? change : -change) || 0;
  }

  breaksRange(move: Move): boolean {
    const { flow, before, after } = move;
    const [distance, from, to] = [this.distance(move), this.#at(before), this.#at(after)];
    const range = toNumber(this.type, before.max?.value) - toNumber(this.type, before.min?.value);
    // Ids and times advance with the rows that are added.
    const growth = Math.max(1, (flow.stored.written - flow.stored.removed) / flow.stored.before);
    const reach = RANGE_FACTOR * growth;
    if (this.type.kind === 'date' || this.type.kind === 'timestamp') {
      const catchesUp =
        this.end === 'max' && to <= (parseInstant(flow.commit.timestamp) ?? 0) + DAY;
      return !catchesUp && distance > reach * Math.max(range, 7 * DAY);
    }
    // A number that stands for a time or a batch moves little, for its size.
    if (distance > reach * (range || Math.max(1, Math.abs(from))) && distance > Math.abs(from) / 2)
      return true;
    if (this.end === 'max' || range === 0) return false;
    if (to < 0) return from >= 0 && distance > range / 4;
    const isFarFromZero = distance > (GAP_FACTOR * growth * range) / flow.stored.before;
    return to === 0 && isFarFromZero;
  }

  #at(statistics: StepStatistics): number {
    return toNumber(this.type, statistics[this.end]?.value);
  }
}

function boundFlags({ path, type }: Leaf, moves: Move[], end: 'min' | 'max'): Flag[] {
  const judge = new BoundJudge(type, end);
  const [kind, verb] =
    end === 'max' ? (['maximum', 'rose'] as const) : (['minimum', 'fell'] as const);
  const column = pathName(path);
  const text = (bound: Bound | undefined) =>
    bound ? `${bound.isExact ? '' : 'about '}${formatScalar(type, bound.value)}` : '';
  return unusual(moves, (move) => judge.distance(move))
    .filter((move) => judge.breaksRange(move))
    .map(({ flow, before, after }) => ({
      version: flow.commit.version,
      kind,
      column,
      label: `${column} ${end}`,
      reason: `The ${kind} of ${column} ${verb} from ${text(before[end])} to ${text(after[end])}, far outside its usual range.`,
    }));
}

function nullFlags({ path }: Leaf, moves: Move[]): Flag[] {
  const column = pathName(path);
  const gained = ({ before, after }: Move) =>
    (after.storedNulls ?? NaN) - (before.storedNulls ?? NaN) || 0;
  const share = (move: Move) => gained(move) / Math.max(1, move.flow.stored.written);
  const standOut = new Set([...unusual(moves, gained), ...unusual(moves, share)]);
  return [...standOut]
    .filter((move) => surplusNulls(move) > 0)
    .map((move) => {
      const { flow, before, after } = move;
      const fact =
        before.nulls === null || after.nulls === null
          ? `It wrote ${plural(gained(move), 'more null')} to ${column}`
          : `The nulls in ${column} rose from ${count(before.nulls)} to ${count(after.nulls)}`;
      return {
        version: flow.commit.version,
        kind: 'nulls',
        column,
        label: `${column} nulls`,
        reason: `${fact}, far more than its usual rate explains.`,
      };
    });
}

/** The commits that break a column's pattern, going by its statistics before and after each. */
export function columnFlags(leaf: Leaf, statistics: StepStatistics[], flows: RowFlow[]): Flag[] {
  const moves = flows.flatMap((flow, step): Move[] => {
    const [before, after] = [statistics[step - 1], statistics[step]];
    const isJudged = flow.isJudged && flow.stored.before >= LEAST_ROWS;
    return isJudged && before?.exists && after?.exists ? [{ flow, before, after }] : [];
  });
  return [
    ...nullFlags(leaf, moves),
    ...boundFlags(leaf, moves, 'min'),
    ...boundFlags(leaf, moves, 'max'),
  ];
}

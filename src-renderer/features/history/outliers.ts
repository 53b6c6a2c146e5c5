import type { TimelinePoint } from '../../../src-main/contract/history';
import { percent, signed } from '../../text/numbers';

const LARGE_LOSS = 0.1;
const LARGE_GAIN = 0.5;
/** A gain stands out only if it is also this many times the usual one. */
const UNUSUAL = 8;

export interface Outlier {
  isLoss: boolean;
  /** For example "−92% rows". */
  label: string;
}

/** For each point, the change that is unusually large for this table, if any. */
export function findOutliers(points: TimelinePoint[]): (Outlier | undefined)[] {
  const byRows = points.every(({ rows }) => rows !== null);
  const values = points.map(({ rows, bytes }) => (byRows ? (rows ?? 0) : bytes));
  const steps = values.map((value, index) => value - (values[index - 1] ?? value));
  const gains = steps.filter((step) => step > 0).sort((a, b) => a - b);
  const usualGain = gains[Math.floor(gains.length / 2)] ?? 0;

  return points.map(({ category }, index) => {
    const before = values[index - 1];
    const step = steps[index] ?? 0;
    // A restore is expected to jump, and compaction changes the size but no rows.
    if (!before || category === 'restore' || category === 'compaction') return undefined;
    const share = step / before;
    const standsOut = share <= -LARGE_LOSS || (share >= LARGE_GAIN && step >= UNUSUAL * usualGain);
    if (!standsOut) return undefined;
    return { isLoss: step < 0, label: `${signed(share, percent)} ${byRows ? 'rows' : 'size'}` };
  });
}

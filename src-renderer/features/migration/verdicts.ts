import type { QueryVerdict } from '../../../src-main/contract/consumers';
import {
  fails,
  obstacleIn,
  type MigrationFinding,
  type MigrationPlan,
  type MigrationStatement,
  type MigrationTableState,
} from '../../../src-main/contract/migrations';
import {
  Check,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  Info,
  TriangleAlert,
  type Icon,
} from '../../ui/icons';
import type { Tone } from '../../ui/types';
import { lookOf } from '../schema/looks';
import type { PlacedProblem } from './problems';

interface Look {
  label: string;
  tone: Tone;
  icon?: Icon;
}

export const QUERY_LOOKS: Record<QueryVerdict, { tone: Tone; icon: Icon }> = {
  breaks: { tone: 'danger', icon: CircleAlert },
  changes: { tone: 'warning', icon: TriangleAlert },
  unchecked: { tone: 'neutral', icon: CircleDashed },
  'already-fails': { tone: 'neutral', icon: CircleAlert },
  fine: { tone: 'success', icon: Check },
};

export const TABLE_LOOKS: Record<MigrationTableState, Look> = {
  changes: { label: 'Changes', tone: 'accent' },
  unchanged: { label: 'Like that already', tone: 'neutral' },
  applied: { label: 'Already applied', tone: 'success' },
  blocked: { label: 'Cannot be changed', tone: 'danger' },
};

export function statementLook({ verdict, edits }: MigrationStatement): Look {
  if (verdict === 'applied') return { label: 'Applied', tone: 'success', icon: CircleCheck };
  if (verdict === 'unjudged') return { label: 'Not judged', tone: 'danger', icon: CircleDashed };
  return lookOf(edits) ?? { label: 'No effect', tone: 'neutral' };
}

export function findingLook(finding: MigrationFinding): Required<Look> {
  if (fails(finding)) return { label: 'Error', tone: 'danger', icon: CircleAlert };
  if (finding.waiver) return { label: 'Waived', tone: 'violet', icon: Check };
  return finding.severity === 'warning'
    ? { label: 'Warning', tone: 'warning', icon: TriangleAlert }
    : { label: 'Note', tone: 'accent', icon: Info };
}

/** An edit that is safe for the table is not shown as safe while it harms a query. */
export function harmLook(problems: PlacedProblem[]): Required<Look> | undefined {
  const has = (verdict: QueryVerdict) =>
    problems.some(({ problem, waiver }) => problem.verdict === verdict && !waiver);
  if (has('breaks')) return { ...QUERY_LOOKS.breaks, label: 'Breaks a query' };
  return has('changes') ? { ...QUERY_LOOKS.changes, label: 'Changes a result' } : undefined;
}

/** Why a migration cannot be applied, if it cannot. */
export function obstacleTo({ review, steps }: MigrationPlan): string | undefined {
  const first = obstacleIn(review);
  if (!first) return steps.length > 0 ? undefined : 'There is nothing left to apply.';
  return first.line === null ? first.message : `Line ${first.line}: ${first.message}`;
}

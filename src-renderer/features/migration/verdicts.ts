import type { QueryVerdict } from '../../../src-main/contract/consumers';
import {
  fails,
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

interface Look {
  label: string;
  tone: Tone;
  icon?: Icon;
}

export const QUERY_LOOKS: Record<QueryVerdict, Omit<Look, 'label'>> = {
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

/** Why a migration cannot be applied, if it cannot. Whoever names the queries wants none broken. */
export function obstacleTo({ review, steps }: MigrationPlan): string | undefined {
  const first = review.findings.find((one) => one.blocks || (one.queries && fails(one)));
  if (!first) return steps.length > 0 ? undefined : 'There is nothing left to apply.';
  return first.line === null ? first.message : `Line ${first.line}: ${first.message}`;
}

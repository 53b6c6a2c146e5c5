import { createHash } from 'node:crypto';
import type { RepairDetail, RepairIntent } from '../../../contract/doctor';
import {
  PLAN_FORMAT_VERSION,
  type ApplyResult,
  type Plan,
  type Risk,
} from '../../../contract/plans';
import type { Totals } from '../../../contract/tables';
import type { Task } from '../../model/context';
import type { FileChanges } from '../../model/data-file';
import type { Patient } from '../../model/doctor';
import { flowsOf, sum, totalsOf, weightOf } from '../../model/file-sets';
import { sealed } from '../plans/plan-document';

/** A repair intent, worked out. */
export interface RepairProposal {
  plan: Plan;
  files: FileChanges;
  apply(task: Task): Promise<ApplyResult>;
}

export const NO_FILES: FileChanges = { added: [], removed: [] };

export const NO_DETAIL: RepairDetail = {
  grade: 'lossless',
  fixes: [],
  adopted: [],
  losses: [],
  remaining: [],
};

export function shifted(totals: Totals, { added, removed }: FileChanges): Totals {
  const [plus, minus] = [totalsOf(added), totalsOf(removed)];
  return {
    rows: sum(sum(totals.rows, plus.rows), minus.rows === null ? null : -minus.rows),
    bytes: totals.bytes + plus.bytes - minus.bytes,
    files: totals.files + plus.files - minus.files,
  };
}

export interface PlanParts {
  patient: Patient;
  token: string;
  tableId: string | null;
  version: string | null;
  intent: RepairIntent;
  title: string;
  summary: string;
  before: Totals;
  after: Totals;
  files: FileChanges;
  risks: Risk[];
  repair: RepairDetail;
}

/** The same document as any other plan's. */
export function repairPlan(parts: PlanParts): Plan {
  const { patient, token, intent, title, summary, before, after, files, risks, repair } = parts;
  const { address, name, format } = patient;
  const actions = [
    repair.fixes.map(({ code, path, grade }) => [code, path, grade]),
    repair.adopted.map(({ path }) => path),
    repair.losses.map(({ path, rows }) => [path, rows]),
    [files.added, files.removed].map((side) => side.map(({ location }) => location).sort()),
  ];
  return sealed({
    formatVersion: PLAN_FORMAT_VERSION,
    intent,
    table: { address, id: parts.tableId ?? '', name, format },
    baseVersion: parts.version,
    baseToken: token,
    title,
    summary,
    effect: {
      before,
      after,
      ...flowsOf(files.added.map(weightOf), files.removed.map(weightOf)),
      schema: [],
      unchangedColumns: [],
      items: [],
    },
    risks: [...new Map(risks.map((risk) => [risk.message, risk])).values()],
    repair,
    digest: createHash('sha256').update(JSON.stringify(actions)).digest('hex'),
  });
}

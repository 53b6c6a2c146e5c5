import type { RepairDetail } from '../../../contract/doctor';
import type { PlanEffect, Risk } from '../../../contract/plans';
import type { Totals } from '../../../contract/tables';
import type { FileChanges } from '../../model/data-file';
import { flowsOf, sum, totalsOf, weightOf } from '../../model/file-sets';
import { sha256 } from '../plans/plan-document';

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

/** What a repair changes in the totals beyond its whole files. */
export interface Restated {
  /** Rows of removed files that new files take over, and how many files they come from. */
  kept: { rows: number; files: number };
  /** What corrected counts add to the table's rows. Null if a count was not recorded. */
  recounted: number | null;
}

const NOTHING_RESTATED: Restated = { kept: { rows: 0, files: 0 }, recounted: 0 };

interface RepairParts extends Pick<PlanEffect, 'before' | 'after'> {
  risks: Risk[];
  files: FileChanges;
  repair: RepairDetail;
  restated?: Restated;
}

/** What a repair's plan takes from its files and fixes. */
export function describeRepair(parts: RepairParts) {
  const { before, files, risks, repair, restated: { kept, recounted } = NOTHING_RESTATED } = parts;
  const actions = [
    repair.fixes.map(({ code, path, grade }) => [code, path, grade]),
    repair.adopted.map(({ path }) => path),
    repair.losses.map(({ path, rows }) => [path, rows]),
    [files.added, files.removed].map((side) => side.map(({ location }) => location).sort()),
  ];
  const after = {
    ...parts.after,
    rows: sum(sum(parts.after.rows, kept.rows), recounted),
    files: parts.after.files + kept.files,
  };
  const flows = flowsOf(files.added.map(weightOf), files.removed.map(weightOf));
  flows.rows.removed = sum(flows.rows.removed, -kept.rows);
  flows.files.added = sum(flows.files.added, kept.files);
  return {
    effect: { before, after, ...flows },
    risks: [...new Map(risks.map((risk) => [risk.message, risk])).values()],
    repair,
    digest: sha256(JSON.stringify(actions)),
    files,
  };
}

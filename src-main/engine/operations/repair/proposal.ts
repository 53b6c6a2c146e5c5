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

interface RepairParts extends Pick<PlanEffect, 'before' | 'after'> {
  risks: Risk[];
  files: FileChanges;
  repair: RepairDetail;
}

/** What a repair's plan takes from its files and fixes. */
export function describeRepair({ before, after, files, risks, repair }: RepairParts) {
  const actions = [
    repair.fixes.map(({ code, path, grade }) => [code, path, grade]),
    repair.adopted.map(({ path }) => path),
    repair.losses.map(({ path, rows }) => [path, rows]),
    [files.added, files.removed].map((side) => side.map(({ location }) => location).sort()),
  ];
  return {
    effect: { before, after, ...flowsOf(files.added.map(weightOf), files.removed.map(weightOf)) },
    risks: [...new Map(risks.map((risk) => [risk.message, risk])).values()],
    repair,
    digest: sha256(JSON.stringify(actions)),
    files,
  };
}

import type { SchemaCheck, Verdict } from '../../../contract/schema';
import type { SchemaEdit } from '../../../contract/schema-edits';
import { typeSql } from '../../expression';
import type { Snapshot } from '../../model/table';
import { designDifferences, rulesOf } from './differences';
import { draftColumns } from './draft-columns';
import { EditValidator } from './edit-validator';
import { withNewName } from './new-names';
import { TableData, type RemoteCheck, type EditContext } from './table-data';

const WORST_FIRST: Verdict[] = ['refused', 'rewrite', 'upgrade'];

export async function judgeEdits(
  subject: EditContext,
  edits: SchemaEdit[],
  { skipData = false, elsewhere }: { skipData?: boolean; elsewhere?: RemoteCheck } = {},
): Promise<EditValidator> {
  const { table, base, task } = subject;
  const evolution = table.evolution(base);
  const data = skipData ? null : new TableData(subject, evolution, elsewhere);
  const judge = new EditValidator(evolution, data, task);
  let pending = edits;
  for (const [index, written] of edits.entries()) {
    task.signal.throwIfAborted();
    const { changes } = await judge.consider(pending[index] ?? written);
    if (changes) pending = withNewName(pending, index);
  }
  return judge;
}

export function describeCheck(base: Snapshot, judge: EditValidator): SchemaCheck {
  const { evolution, edits } = judge;
  const upgrades = [...judge.upgrades.values()];
  return {
    version: base.version,
    token: base.token,
    verdict: WORST_FIRST.find((worst) => edits.some(({ verdict }) => verdict === worst)) ?? 'safe',
    edits,
    upgrades,
    differences: designDifferences(evolution.design, judge.design, upgrades, evolution.breakage),
    columns: draftColumns(judge),
    rules: rulesOf(evolution.design),
    types: evolution.types.map(typeSql),
    canRepartition: evolution.canRepartition,
    refusal: base.refusals.alter ?? null,
  };
}

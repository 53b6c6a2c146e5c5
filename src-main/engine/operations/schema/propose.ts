import { isDeepStrictEqual } from 'node:util';
import { LakewrightError } from '../../../contract/errors';
import type { IntentOf } from '../../../contract/intents';
import { note, type Plan, type Risk, warning } from '../../../contract/plans';
import { isBreaking, objectionTo } from '../../../contract/schema';
import { plural } from '../../../contract/text';
import type { Proposal } from '../plans/derivation';
import { requireAllowed } from '../requirements';
import { validateEdits } from './check';
import { designDifferences, ruleChanges } from './differences';
import type { EditValidator } from './edit-validator';
import type { EditContext } from './table-data';
import { upgradeRisk } from './wording';

function risksOf({ evolution, design, edits, upgrades }: EditValidator): Risk[] {
  const breaks = designDifferences(evolution.design, design, [])
    .filter(isBreaking)
    .map(({ column, reason }) => warning('breaking-change', `${column}: ${reason}`));
  const proofs = edits
    .filter(({ evidence }) => evidence)
    .map(({ clause, reason }) =>
      note('checked-on-data', `${clause}. ${reason} Any later commit of rows voids the proof.`),
    );
  return [
    ...[...upgrades.values()].map(upgradeRisk),
    ...breaks,
    ...new Set(edits.flatMap(({ notes }) => notes)),
    ...proofs,
  ];
}

export async function proposeAlter(
  subject: EditContext,
  intent: IntentOf<'alter'>,
): Promise<Proposal> {
  const { table, base, task } = subject;
  requireAllowed(base, 'alter');
  const validator = await validateEdits({ ...subject, timeZone: intent.timeZone }, intent.edits);
  const objection = objectionTo(validator.edits);
  if (objection) throw objection;
  const { evolution, design, steps, restsOnData } = validator;
  if (designDifferences(evolution.design, design, [...validator.upgrades.values()]).length === 0) {
    throw new LakewrightError('nothing-to-change', 'The table is like that already.', {
      hint: 'Nothing was changed.',
    });
  }
  const clauses = validator.edits.filter(({ changes }) => changes).map(({ clause }) => clause);
  const [items, risks] = [ruleChanges(evolution.design, design), risksOf(validator)];
  return {
    intent: { ...intent, edits: validator.edits.map(({ edit }) => edit) },
    title: `Commit ${plural(clauses.length, 'edit')}`,
    lead: `Altering ${table.name}`,
    staged: await evolution.stage({ design, steps, clauses, items, risks, restsOnData }, task),
  };
}

/** Whether an alter that was judged again, on a later table, does only what its reviewer saw. */
export function isSameAlter(saved: Plan, fresh: Plan): boolean {
  const isSeen = ({ code, severity }: Risk) =>
    severity === 'note' || saved.risks.some((risk) => risk.code === code);
  return fresh.risks.every(isSeen) && isDeepStrictEqual(fresh.effect.schema, saved.effect.schema);
}

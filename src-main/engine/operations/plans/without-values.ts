import { storedIntent } from '../../../contract/intents';
import type { Plan, Risk } from '../../../contract/plans';
import { NO_SAMPLE } from '../../../contract/work';
import { sealed } from './plan-document';

/** The reason for a column's inferred type quotes the file. */
function unquoted(risk: Risk): Risk {
  if (risk.code !== 'source-reading') return risk;
  return { ...risk, message: risk.message.replace(/(?<= is read as text), since .*/s, '.') };
}

/**
 * Removes row values from a plan before it is stored. Plan files go into pull requests, and repair
 * journals outlive deleted rows. Opening the file derives the values again.
 */
export function withoutRowValues(plan: Plan): Plan {
  const { work, repair, risks } = plan;
  const losses = repair?.losses.map((loss) => ({ ...loss, partition: '', ranges: [] })) ?? [];
  return sealed({
    ...plan,
    intent: storedIntent(plan.intent),
    risks: risks.map(unquoted),
    ...(work && { work: { ...work, sample: NO_SAMPLE } }),
    ...(repair && { repair: { ...repair, losses } }),
  });
}

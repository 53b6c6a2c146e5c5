import type { Plan } from '../../../src-main/contract/plans';
import { listed, plural } from '../../../src-main/contract/text';

/** What the user must confirm before the plan is applied; null if there is nothing. */
export function repairConsent({ repair, intent }: Plan): string | null {
  const chosen = intent.kind === 'repair' ? (intent.choose ?? []) : [];
  if (!repair || (repair.grade === 'lossless' && chosen.length === 0)) return null;
  const { losses } = repair;
  const rows = losses.reduce((total, loss) => total + (loss.rows ?? NaN), 0);
  const lost =
    Number.isNaN(rows) || losses.length === 0
      ? 'the rows that cannot be read'
      : plural(rows, 'row');
  if (intent.kind === 'salvage') return `I accept that the new table lacks ${lost}`;
  const accepted = [
    ...(chosen.length > 0 ? [`I choose the history ${listed(chosen)}`] : []),
    ...(repair.grade === 'lossy' ? [`I give up ${lost}`] : []),
  ];
  return `Other writers are paused, and ${accepted.join(' and ') || 'I accept what is inferred'}`;
}

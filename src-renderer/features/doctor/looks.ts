import type { Diagnosis, Finding, Grade, Health } from '../../../src-main/contract/doctor';
import { depthWords } from '../../../src-main/contract/doctor-text';
import { plural } from '../../../src-main/contract/text';
import { Check, CircleAlert, CircleCheck, Info, TriangleAlert, type Icon } from '../../ui/icons';
import type { Tone } from '../../ui/types';

export const healthLooks: Record<Health, { label: string; tone: Tone; icon: Icon }> = {
  healthy: { label: 'Healthy', tone: 'success', icon: CircleCheck },
  advice: { label: 'Has advice', tone: 'accent', icon: Info },
  damaged: { label: 'Damaged', tone: 'danger', icon: CircleAlert },
  unchecked: { label: 'Not fully checked', tone: 'warning', icon: TriangleAlert },
};

/** A clean result also says how deep the check went. */
export function lookOf({ health, depth }: Diagnosis): (typeof healthLooks)[Health] {
  const look = healthLooks[health];
  if (health === 'damaged' || health === 'unchecked') return look;
  const icon = health === 'healthy' && depth === 'metadata' ? Check : look.icon;
  return { ...look, icon, label: `${look.label} · ${depthWords[depth].label}` };
}

/** Tells the histories of a choice apart, with no tone that passes a verdict. */
export function historyTone(index: number): Tone {
  return (['accent', 'violet', 'teal'] as const)[index % 3] ?? 'accent';
}

export const gradeLooks: Record<Grade, { tone: Tone; meaning: string }> = {
  lossless: { tone: 'success', meaning: 'What survives states the exact result.' },
  inferred: { tone: 'warning', meaning: 'Lost metadata is rebuilt from the files that remain.' },
  lossy: { tone: 'danger', meaning: 'Rows are given up.' },
};

export const isDamage = ({ severity }: Finding) => severity === 'damage';

/** One line for a list of tables. */
export function headline({ findings, obstacles }: Diagnosis): string {
  const [first, ...others] = findings;
  if (obstacles[0] && !findings.some(isDamage)) return obstacles[0].message;
  if (!first) return 'Nothing found';
  return others.length > 0
    ? `${first.title}, and ${plural(others.length, 'other finding')}`
    : first.title;
}

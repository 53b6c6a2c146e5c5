import { type Risk, UPGRADE_RISK, warning } from '../../../contract/plans';
import type { DataEvidence, Upgrade } from '../../../contract/schema';
import { count, listed, plural } from '../../../contract/text';
import type { EvolutionStep } from '../../model/evolution';

/** Why a step that passed does no harm, or what it does. */
export function reasonFor(step: EvolutionStep): string {
  switch (step.op) {
    case 'add':
      return `Existing rows read it as ${step.field.default ?? 'null'}.`;
    case 'restore':
      return 'Files that still hold the column give their values again.';
    case 'drop':
      return 'No file changes, so the column can be brought back until its files are rewritten.';
    case 'rename':
      return 'The column keeps its identity and its values.';
    case 'retype':
      return 'Every old value reads exactly as the wider type.';
    case 'nullability':
      return step.field.nullable ? 'Writers may now leave it null.' : 'Writers must now fill it.';
    case 'default':
      return `No row changes. Writers that leave it out now write ${step.field.default ?? 'null'}.`;
    case 'length':
      return step.field.limit
        ? `Writers must keep it to ${plural(step.field.limit.length, 'character')}.`
        : 'Writers may now give it any length.';
    case 'cluster':
      return step.paths.length > 0
        ? "No file changes. Spark's next OPTIMIZE groups rows by these columns."
        : 'No file changes, and compaction no longer groups rows.';
    case 'order':
      return step.terms.length > 0
        ? 'No file changes. Writers that follow the order sort new files by it.'
        : 'No file changes, and new files need not be sorted.';
    case 'identifiers':
      return step.paths.length > 0
        ? 'Upserts tell rows apart by these columns.'
        : 'Upserts no longer have a key to tell rows apart by.';
    case 'drop-feature':
      return 'No row changes, and engines no longer need the feature for the latest version.';
    case 'comment':
    case 'property':
      return 'No row changes.';
    case 'move':
      return 'Files are not read by position, so no value moves.';
    case 'constraint':
      return `Writers ${step.condition === null ? 'no longer' : 'must now'} check it.`;
    case 'add-partition':
    case 'drop-partition':
      return 'Only new files use the new partitioning. Old ones stay readable as they lie.';
  }
}

export function describeEvidence({ filesByStatistics, filesScanned }: DataEvidence): string {
  const files = filesByStatistics + filesScanned;
  if (files === 0) return 'The table has no rows.';
  return `Proved on ${plural(files, 'file')}: ${count(filesByStatistics)} by statistics, ${count(filesScanned)} by reading.`;
}

export function upgradeRisk({ feature, title, affects, locksOut }: Upgrade): Risk {
  const known = locksOut.map(({ engine }) => engine);
  return warning(
    `${UPGRADE_RISK}:${feature}`,
    `Turning on ${title} locks out all ${affects} that lack it${known.length > 0 ? `, among them ${listed(known)}` : ''}. Writes that are running will fail, and streams may need a restart. A restore does not take it back.`,
  );
}

import type {
  ErrorExplanation,
  Fork,
  Overlap,
  Restart,
  TrailCommit,
  WhatIf,
  ConflictRemedy,
} from './conflicts';
import { count } from './text';

/** Wording that the window and the command line share. */

export const UNNAMED_WRITER = 'Unnamed writer';

export function partitionName(name: string): string {
  return name === '' ? 'The whole table' : name;
}

/** The lists that have anything in them, each with how many more it leaves out. */
export function overlapLists(overlap: Overlap): { label: string; items: string[]; more: number }[] {
  const { partitions, partitionCount, files, fileCount, columns, keys } = overlap;
  return [
    { label: 'Partitions', items: partitions, more: partitionCount - partitions.length },
    { label: 'Columns', items: columns, more: 0 },
    { label: 'Keys', items: keys, more: 0 },
    { label: 'Files', items: files, more: fileCount - files.length },
  ].filter(({ items }) => items.length > 0);
}

/** Whether a commit raced, or may have been a second try. */
export function isContended({ passed, mayHaveLostTo }: TrailCommit): boolean {
  return passed > 0 || mayHaveLostTo !== null;
}

export function raceOutcome({ passed, evidence, mayHaveLostTo }: TrailCommit): string {
  if (passed > 0)
    return `Passed ${count(passed)}${evidence === 'inferred' ? ' or more (inferred)' : ''}`;
  if (mayHaveLostTo !== null) return 'Second try? (inferred)';
  return evidence === 'recorded' ? 'No race' : 'Read not recorded';
}

export function conflictCount({ aFirst, bFirst }: WhatIf): number {
  return [aFirst, bFirst].filter(({ verdict }) => verdict === 'conflict').length;
}

export function whatIfVerdict(result: WhatIf): string {
  if (conflictCount(result) === 0) return 'Both land, in either order.';
  if (conflictCount(result) === 2) return 'They conflict in either order.';
  return result.aFirst.verdict === 'conflict'
    ? 'They conflict if A commits first.'
    : 'They conflict if B commits first.';
}

export function remedyEffect({ conflictsLeft }: ConflictRemedy, result: WhatIf): string {
  if (conflictsLeft === 0) return 'Avoids it';
  return conflictsLeft < conflictCount(result) ? 'Helps in one order' : 'Would not help';
}

export function suspectsTitle({ evidence, alternatives, restarts }: ErrorExplanation): string {
  if (restarts) return evidence === 'inferred' ? 'Likely cause (inferred)' : 'Cause';
  if (alternatives.length > 0) return evidence === 'inferred' ? 'Several commits fit' : 'Winners';
  return evidence === 'inferred' ? 'Likely winner (inferred)' : 'Winner';
}

export const checkpointName = ({ checkpoint }: Restart) =>
  checkpoint === 'same' ? 'Same checkpoint' : 'New checkpoint';

/** As Python and Scala both write them. */
export function optionCalls({ options }: Restart): string[] {
  return Object.entries(options).map(([name, value]) => `.option("${name}", "${value}")`);
}

export function isRepeat(fork: Fork | null | undefined): boolean {
  return fork?.parts.some(({ broken }) => broken?.clash.rule === 'already-applied') ?? false;
}

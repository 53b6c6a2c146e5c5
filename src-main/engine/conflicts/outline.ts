import type { ChangeOutline, ChangePart, PartitionUse } from '../../contract/conflicts';
import { plural } from '../../contract/text';
import { filesRead, targetsOf, type ReadWriteSet, type TouchedFile } from '../model/read-write-set';
import { aspectsIn, namesIn, partitionOf } from './clashes';

/** Describes what a change reads and writes, for display. */

const MOST_PARTITIONS = 24;
const MOST_NAMES = 4;

const files = (list: TouchedFile[]) => plural(list.length, 'file');

function partitionUses(change: ReadWriteSet): PartitionUse[] {
  const uses = new Map<string, PartitionUse>();
  const sides = {
    read: filesRead(change),
    added: change.adds,
    removed: change.removes,
    marked: change.marks,
  };
  for (const side of ['removed', 'marked', 'added', 'read'] as const) {
    for (const name of sides[side].map(partitionOf)) {
      const use = uses.get(name) ?? { name, read: 0, added: 0, removed: 0, marked: 0 };
      use[side]++;
      uses.set(name, use);
    }
  }
  return [...uses.values()];
}

function readLabel({ reads }: ReadWriteSet): string | false {
  if (reads.kind === 'files') return reads.files.length > 0 && `Reads ${files(reads.files)}`;
  if (reads.kind !== 'rows') return false;
  return reads.predicate === null ? 'Reads the whole table' : `Reads rows where ${reads.predicate}`;
}

function removeLabel({ removes, marks }: ReadWriteSet): string | false {
  if (marks.length === 0) return removes.length > 0 && `Removes ${files(removes)}`;
  return removes.length > 0
    ? `Removes ${files(removes)} and marks rows in ${files(marks)}`
    : `Marks rows in ${files(marks)}`;
}

function definitionLabel({ definition }: ReadWriteSet): string | false {
  const names = Object.values(namesIn(definition)).flat();
  const listed = names.slice(0, MOST_NAMES).join(', ') + (names.length > MOST_NAMES ? ', …' : '');
  return definition.length > 0 && `Changes ${aspectsIn(definition)}${listed && ` (${listed})`}`;
}

export function partsOf(change: ReadWriteSet): { part: ChangePart; label: string }[] {
  const markers = [...change.transactions, ...change.domains];
  const labels: [ChangePart, string | false][] = [
    ['result', change.reads.kind === 'pinned' && 'Leaves the table exactly as reviewed'],
    ['read', readLabel(change)],
    ['remove', removeLabel(change)],
    ['add', change.adds.length > 0 && `Adds ${files(change.adds)}`],
    ['definition', definitionLabel(change)],
    ['marker', markers.length > 0 && `Records ${markers.join(', ')}`],
  ];
  return labels.flatMap(([part, label]) => (label ? [{ part, label }] : []));
}

function summaryOf(change: ReadWriteSet): string {
  if (change.isUnknown) return 'Can no longer be read';
  if (change.isAside) return 'Leaves the rows as they are';
  const writes = partsOf(change).filter(({ part }) => part !== 'read' && part !== 'result');
  const lowered = (label: string) => label.charAt(0).toLowerCase() + label.slice(1);
  return (
    writes.map(({ label }, index) => (index > 0 ? lowered(label) : label)).join(', ') ||
    'Changes no files'
  );
}

export function outlineOf(change: ReadWriteSet, contested = new Set<string>()): ChangeOutline {
  const uses = partitionUses(change).sort(
    (left, right) => Number(contested.has(right.name)) - Number(contested.has(left.name)),
  );
  return {
    category: change.category,
    summary: summaryOf(change),
    partitions: uses.slice(0, MOST_PARTITIONS),
    partitionCount: uses.length,
  };
}

/** Explains why two changes do not conflict. */
export function whyBothLand(ours: ReadWriteSet, theirs: ReadWriteSet): string {
  const written = [...theirs.adds, ...targetsOf(theirs)];
  if (ours.isAside || theirs.isAside) return 'One of the two leaves the rows as they are.';
  if (ours.reads.kind !== 'rows' && targetsOf(ours).length === 0) {
    return ours.adds.length > 0
      ? 'An append reads nothing, so what landed first cannot make it wrong.'
      : 'This change reads no rows, and nothing that it relies on was changed.';
  }
  if (written.length === 0) return 'It touched no file, and nothing that this change relies on.';
  const ourPartitions = new Set(partitionUses(ours).map(({ name }) => name));
  const isNear = (file: TouchedFile) => ourPartitions.has(partitionOf(file));
  if (!written.some(isNear)) return 'They work in different partitions.';
  if (!ours.changesData) return 'A compaction only moves rows, and its own files are untouched.';
  if (!theirs.changesData) return 'It only moved rows, in files that this change does not touch.';
  if (ours.reads.kind === 'rows' && ours.isolation !== 'serializable' && theirs.adds.some(isNear))
    return `At ${ours.isolation} isolation this change goes ahead without seeing the new rows.`;
  return ours.marks.length > 0 && theirs.marks.length > 0
    ? 'Both mark rows as deleted, and the two sets of marks add up.'
    : 'They share a partition, but none of the files that matter to this change.';
}

import type { ChangePart, Clash, ConflictRule, Overlap } from '../../contract/conflicts';
import { tryOr } from '../../contract/errors';
import { listed, partitionLabel, plural } from '../../contract/text';
import { mayMatch, parsePredicate, type Expression } from '../expression';
import type { DefinitionChange, ReadWriteSet, TouchedFile } from '../model/read-write-set';
import type { Schema } from '../model/schema';

/** Helpers from which each format builds its conflict rules. */

const MOST_LISTED = 20;

export const partitionOf = (file: TouchedFile): string => partitionLabel(file.partition());

interface Shared extends Partial<Pick<Overlap, 'columns' | 'keys'>> {
  files?: TouchedFile[];
}

export function clash(
  rule: ConflictRule,
  part: ChangePart,
  deed: string,
  exception: string | null,
  { files = [], columns = [], keys = [] }: Shared = {},
): Clash {
  const partitions = [...new Set(files.map(partitionOf))].filter(Boolean);
  const overlap = {
    files: files.slice(0, MOST_LISTED).map(({ location }) => location),
    fileCount: files.length,
    partitions: partitions.slice(0, MOST_LISTED),
    partitionCount: partitions.length,
    columns,
    keys,
  };
  return { rule, part, deed, exception, overlap };
}

/** A conflict over these files, if there are any. `deed` receives their count in words. */
export function overFiles(
  rule: ConflictRule,
  part: ChangePart,
  files: TouchedFile[],
  exception: string | null,
  deed: (files: string) => string,
): Clash[] {
  if (files.length === 0) return [];
  return [clash(rule, part, deed(plural(files.length, 'file')), exception, { files })];
}

/** Undefined for a predicate that we cannot parse, such as one in Spark's recorded form. */
export function tryPredicate(text: string | null, schema: Schema): Expression | undefined {
  if (text === null) return undefined;
  return tryOr(() => parsePredicate(text, schema), undefined, 'invalid-expression');
}

/** The files that may hold rows which `ours` would have read. Doubtful ones are included. */
export function inReadRange(
  { reads }: ReadWriteSet,
  files: TouchedFile[],
  schema: Schema,
  by: 'range' | 'partitionRange',
): TouchedFile[] {
  if (reads.kind !== 'rows' || files.length === 0) return [];
  const predicate = tryPredicate(reads.predicate, schema);
  return files.filter((file) => !predicate || mayMatch(predicate, (column) => file[by](column)));
}

export function changesTo(
  { definition }: ReadWriteSet,
  ...aspects: DefinitionChange['aspect'][]
): DefinitionChange[] {
  return definition.filter(({ aspect }) => aspects.includes(aspect));
}

export function namesIn(changes: DefinitionChange[]): Required<Omit<Shared, 'files'>> {
  const names = (ofColumns: boolean) =>
    changes.filter(({ aspect }) => (aspect === 'schema') === ofColumns).flatMap((one) => one.names);
  return { columns: names(true), keys: names(false) };
}

/** For example "the schema and the properties". */
export function aspectsIn(changes: DefinitionChange[]): string {
  const aspects = changes.map(({ aspect }) =>
    aspect === 'dropped-features' ? 'protocol' : aspect,
  );
  return listed([...new Set(aspects)].map((one) => `the ${one}`));
}

/** The part of a change that is blamed when another commit changes the table's definition. */
export function mainPart({ definition, adds, removes, marks }: ReadWriteSet): ChangePart {
  if (definition.length > 0) return 'definition';
  return adds.length === 0 && removes.length + marks.length > 0 ? 'remove' : 'add';
}

/** A change that was reviewed on one exact state conflicts with every later commit. */
export function unreviewed(
  ours: ReadWriteSet,
  theirs: ReadWriteSet,
  exception: string | null,
): Clash {
  const written = [...theirs.adds, ...theirs.marks, ...theirs.removes];
  const deed =
    ours.category === 'restore'
      ? 'landed after the review, and going back now could undo it unseen.'
      : 'landed after the review, which was of the table without it.';
  return clash('table-moved-on', 'result', deed, exception, {
    files: written,
    ...namesIn(theirs.definition),
  });
}

export function repeated(ours: ReadWriteSet, theirs: ReadWriteSet): Clash[] | undefined {
  if (ours.planId === undefined || ours.planId !== theirs.planId) return undefined;
  const part = ours.reads.kind === 'pinned' ? 'result' : mainPart(ours);
  const deed = 'has already applied this plan.';
  return [clash('already-applied', part, deed, null)];
}

export function unreadable(ours: ReadWriteSet): Clash {
  const part = ours.reads.kind === 'nothing' ? mainPart(ours) : 'read';
  return clash('history-gone', part, 'can no longer be read, so it cannot be ruled out.', null);
}

import type { CommitLabel } from '../../../contract/conflicts';
import { totalsOf } from '../../model/file-sets';
import { childrenOf, typeName, type Field } from '../../model/schema';
import type { StreamCommit } from '../../model/streams';
import { isWidening } from '../../model/widening';
import { pause } from '../../util/pause';
import type { Task } from '../../util/task';
import { commitLabel } from '../conflicts/read-write-sets';
import { DeltaFile } from '../data-file';
import type { DeltaDefinition } from '../definition';
import type { FileAction } from '../log/actions';
import { LogDamage } from '../log/damage';
import { definitionAfter } from '../tip';
import { unreadableAsNull, type Versions } from '../versions';

/** A change of schema that stops a stream again at each restart. Schema tracking follows the first three. */
export type SchemaBreak = 'Rename' | 'Drop' | 'TypeChange' | 'untrackable';

/** A commit, by the rules of Spark's `DeltaSource`. */
export interface SourceCommit extends StreamCommit {
  number: number;
  label: CommitLabel;
  definition: DeltaDefinition;
  /** The files that it adds as a change of data, which a compaction's are not. */
  files: DeltaFile[];
  removedPaths: string[];
  changesSchema: boolean;
  breaks: SchemaBreak[];
}

function fieldBreaks(before: Field[], after: Field[], now: DeltaDefinition): SchemaBreak[] {
  return before.flatMap((old): SchemaBreak[] => {
    const field = after.find(({ identity }) => identity === old.identity);
    if (!field) return [now.mappingMode === 'none' ? 'untrackable' : 'Drop'];
    const breaks: SchemaBreak[] = field.name === old.name ? [] : ['Rename'];
    if (old.nullable && !field.nullable) breaks.push('untrackable');
    if (old.type.kind === field.type.kind && childrenOf(old.type).length > 0)
      return [...breaks, ...fieldBreaks(childrenOf(old.type), childrenOf(field.type), now)];
    if (typeName(old.type) === typeName(field.type)) return breaks;
    const widens = now.supports('typeWidening') && isWidening(old.type, field.type);
    return [...breaks, widens ? 'TypeChange' : 'untrackable'];
  });
}

function schemaBreaks(before: DeltaDefinition, after: DeltaDefinition): SchemaBreak[] {
  if (before.metadata === after.metadata) return [];
  const layout = ({ metadata, schema }: DeltaDefinition) =>
    JSON.stringify([
      metadata.id,
      metadata.partitionColumns.map((name) => schema.find((one) => one.name === name)?.identity),
    ]);
  const breaks = fieldBreaks(before.schema, after.schema, after);
  return layout(before) === layout(after) ? breaks : [...breaks, 'untrackable'];
}

const changesData = ({ dataChange }: FileAction) => dataChange !== false;

/** The commits from `first`, whose version must be readable, to the latest. */
export async function sourceCommits(
  versions: Versions,
  first: number,
  task: Task,
): Promise<SourceCommit[]> {
  const { log, listing } = versions;
  const parent = await versions.snapshot(first - 1, task).catch(unreadableAsNull);
  let { definition } = parent ?? (await versions.snapshot(first, task));
  // A checkpoint can outlive the commit of its own version.
  const start = listing.commits.includes(first) ? first : first + 1;
  const wanted = Array.from({ length: listing.latest - start + 1 }, (_, index) => start + index);
  const contents = (await log.commits(wanted, task, listing)).map((content) => {
    if (content instanceof LogDamage) throw content;
    return content;
  });
  const times = await (await versions.times(task)).ofEach(wanted, contents);
  const commits: SourceCommit[] = [];
  for (const [index, actions] of contents.entries()) {
    await pause(task);
    const [number, before] = [start + index, definition];
    const after = (definition = definitionAfter(before, actions));
    const files = actions.adds.filter(changesData).map((add) => new DeltaFile(log, after, add));
    const label = commitLabel(actions, number, times[index] ?? null);
    commits.push({
      number,
      version: String(number),
      parent: number > 0 ? String(number - 1) : null,
      label,
      isRestore: label.category === 'restore',
      definition: after,
      files,
      rows: totalsOf(files).rows,
      changesRows: actions.removes.some(changesData),
      removedPaths: actions.removes.map(({ path }) => path),
      changesSchema: before.metadata.schemaString !== after.metadata.schemaString,
      breaks: schemaBreaks(before, after),
    });
  }
  return commits;
}

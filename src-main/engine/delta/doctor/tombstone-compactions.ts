import { warning } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import type { DataFile } from '../../model/data-file';
import type { Substitution } from '../../model/doctor';
import { mapBounded } from '../../util/concurrency';
import { DeltaFile } from '../data-file';
import type { Add, FileAction } from '../log/actions';
import type { DeltaSnapshot } from '../snapshot';
import { addOf } from './lost-commit';
import { readable } from './orphans';
import { RowComparison } from './overlap';
import type { LogSurvey } from './survey';

/** Some writers read the clock once for each file that a commit removes. */
const SAME_COMMIT_MS = 10;
/** The longest that a compaction is taken to run. */
const LONGEST_JOB_MS = 24 * 3_600_000;

const DOUBT = warning(
  'taken-for-compaction',
  'The commit that wrote the lost file has been cleaned up. If it was an update or an overwrite that kept the number of rows, the rows come back as they were before it.',
);

const timeOf = ({ deletionTimestamp }: FileAction) => Number(deletionTimestamp ?? NaN);

/** The tombstones whose commits have been cleaned up, grouped by deletion time. */
async function buriedRemoves(survey: LogSurvey, { state }: DeltaSnapshot): Promise<FileAction[][]> {
  const logged = new Set(
    [...survey.commits.values()].flatMap(({ removes }) => removes.map(({ path }) => path)),
  );
  const buried: FileAction[] = [];
  for await (const batch of state.tombstones(survey.examineOptions.task))
    for (const remove of batch)
      if (!logged.has(remove.path) && !remove.dataChange && timeOf(remove) > 0) buried.push(remove);
  const groups: FileAction[][] = [];
  let last = -Infinity;
  for (const remove of buried.sort((left, right) => timeOf(left) - timeOf(right))) {
    if (timeOf(remove) - last > SAME_COMMIT_MS) groups.push([]);
    groups.at(-1)?.push(remove);
    last = timeOf(remove);
  }
  return groups;
}

/**
 * Finds a compaction from a checkpoint's tombstones, after its commit has been cleaned up. Files
 * can replace a lost one if they are in its partition, were removed together when it was written,
 * and have the same number of rows in total.
 */
export async function buriedCompactions(
  survey: LogSurvey,
  snapshot: DeltaSnapshot,
  lost: DataFile[],
): Promise<Substitution[]> {
  const { definition } = snapshot;
  const logged = new Set(
    [...survey.commits.values()].flatMap(({ adds }) => adds.map(({ path }) => path)),
  );
  const outputs = lost
    .map((file) => DeltaFile.of(file))
    .filter(({ add }) => !logged.has(add.path) && !add.dataChange && !add.deletionVector);
  const groups = outputs.length > 0 ? await buriedRemoves(survey, snapshot) : [];
  const comparison = new RowComparison(survey, definition);
  const taken = new Set<string>();

  const inputsAmong = async (group: FileAction[], output: DeltaFile): Promise<Add[][]> => {
    const { modificationTime } = output.add;
    if (
      group.some((remove) => Math.abs(timeOf(remove) - Number(modificationTime)) > LONGEST_JOB_MS)
    )
      return [];
    const adds = comparison.inPartitionsOf(
      group.flatMap((remove) => addOf(remove) ?? []),
      [output.add],
    );
    if (adds.length < 2 || adds.some((add) => add.deletionVector || taken.has(add.path))) return [];
    const present = await comparison.present(adds);
    const files = present.map((add) => ({ add, location: survey.locationOf(add) }));
    const read = await readable(survey, definition, files);
    const rows = read.reduce((total, file) => total + file.rows, 0);
    return read.length === adds.length && rows === output.records
      ? [read.map(({ add }) => add)]
      : [];
  };

  const found: Substitution[] = [];
  for (const output of outputs) {
    const choices = await mapBounded(groups, (group) => inputsAmong(group, output), 1);
    const [inputs, rival] = choices.flat();
    if (!inputs || rival) continue;
    for (const { path } of inputs) taken.add(path);
    found.push({
      lost: [output],
      remove: [output],
      add: inputs.map((add) => new DeltaFile(survey.log, definition, add)),
      summary: `Bring back ${plural(inputs.length, 'older file')} that left the table together, and have its number of rows.`,
      doubt: DOUBT,
    });
  }
  return found;
}

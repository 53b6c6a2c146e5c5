import type { Trace } from '../../../contract/doctor';
import { note, type Risk, warning } from '../../../contract/plans';
import { count, plural } from '../../../contract/text';
import { relativeTo } from '../../storage/locations';
import { sumOf } from '../../util/collections';
import type { Selection } from './jobs';
import type { LostCommit } from './lost-commit';
import type { UnreferencedFile } from './orphans';
import { commitTime } from './period';
import type { Traces } from './traces';

const FILES_TO_NAME = 3;
const FILES_ON_TIMELINE = 40;

function named(files: { path: string }[]): string {
  const more = files.length - FILES_TO_NAME;
  const paths = files.slice(0, FILES_TO_NAME).map(({ path }) => path);
  return paths.join(', ') + (more > 0 ? ` and ${count(more)} more` : '');
}

/** What to check about the files that a history takes, and those that it leaves. */
export function adoptionRisks(traces: Traces, { files, rejected, isCounted }: Selection): Risk[] {
  const sorted = new Set([...files, ...rejected]);
  const passedOver = [...traces.candidates, ...traces.earlier].filter((file) => !sorted.has(file));
  const columns = [...new Set(files.flatMap(({ extraColumns }) => extraColumns))].filter(
    (name) => name !== '_change_type',
  );
  const isUncounted = files.length > 0 && !isCounted;
  const risks: (Risk | false)[] = [
    isUncounted &&
      warning(
        'adoption',
        'A job that crashed at the same time would have left files that look the same. Check the adopted files.',
      ),
    isUncounted &&
      !traces.period.isTimed &&
      warning(
        'times-reset',
        'File times have been reset, as by a copy, so old files that were never vacuumed are adopted too. Rows that were deleted long ago may come back.',
      ),
    rejected.length > 0 &&
      warning(
        'rows-left-out',
        `Leaves out ${plural(
          sumOf(rejected, ({ rows }) => rows),
          'row',
        )} in files that another job wrote, or that a later one repeats: ${named(rejected)}. If the commit did add them, import them before the next vacuum.`,
      ),
    columns.length > 0 &&
      warning(
        'schema-lost',
        `The adopted files have columns that the schema lacks: ${columns.join(', ')}. If the commit added them, add them again.`,
      ),
    passedOver.length > 0 &&
      note('left-out', `Left out, as from another time or job: ${named(passedOver)}.`),
  ];
  return risks.filter((risk) => risk !== false);
}

/** The lost commit, its neighbours, the files between, and older ones in dispute, oldest first. */
export async function timelineOf(
  { survey, version }: LostCommit,
  traces: Traces,
  disputed: UnreferencedFile[],
): Promise<Trace[]> {
  const { previous, next } = traces.period;
  const timeline: Trace[] = [];
  for (const each of [previous, version, next]) {
    const time = each === undefined ? undefined : await commitTime(survey, each);
    if (each === undefined || time === undefined) continue;
    timeline.push({
      time: new Date(time).toISOString(),
      kind: each === version ? 'damaged' : 'sound',
      path: relativeTo(survey.log.root, survey.log.commitPath(each)),
      label: `Commit ${each}`,
    });
  }
  const trace = (
    { modified, path }: UnreferencedFile,
    label: string,
    kind: Trace['kind'] = 'unnamed',
  ) => ({ time: new Date(modified).toISOString(), kind, path, label });
  const files = [
    ...disputed.map((file) => trace(file, 'An older file', 'sound')),
    ...traces.unusable.map((file) => trace(file, 'An unreadable file', 'damaged')),
    ...traces.vectorFiles.map((file) => trace(file, 'Deletion vectors')),
    ...traces.candidates.map((file) => trace(file, plural(file.rows, 'row'))),
    ...traces.changeFiles.map((file) => trace(file, plural(file.rows, 'change'))),
  ];
  return [...timeline, ...files.slice(0, FILES_ON_TIMELINE)].sort((left, right) =>
    left.time.localeCompare(right.time),
  );
}

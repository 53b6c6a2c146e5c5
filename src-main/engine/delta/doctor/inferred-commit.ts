import type { Loss } from '../../../contract/doctor';
import { note, type Risk, warning } from '../../../contract/plans';
import { count, plural } from '../../../contract/text';
import { lossOf } from '../../model/findings';
import { relativeTo } from '../../storage/locations';
import { onlySubset } from '../../util/subset';
import { DeltaFile } from '../data-file';
import type { Add } from '../log/actions';
import { expectationOf, lacksAdds, lacksVectors, operationOf } from '../log/completeness';
import { recordCount } from '../statistics';
import { inferRemoves } from './inferred-removes';
import { laterEvidence, type LostCommit, type Reconstruction } from './lost-commit';
import { findOrphans, type DeltaOrphan, type DeltaOrphans } from './orphans';
import { RowComparison } from './overlap';

const FILES_TO_NAME = 3;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/;

const NOTHING_FOUND = warning(
  'adds-lost',
  'No file of the commit was found. If it restored files, or added some that are gone too, their rows stay out.',
);

/** A new deletion vector changes no file count or size, and older writers' metrics omit it. */
const VECTORS_LOST = warning(
  'deletes-lost',
  'Nothing counts the deletion vectors that the commit wrote. Rows that it deleted by a lost one come back.',
);

const rowsOf = (adds: Add[]) => adds.reduce((total, add) => total + (recordCount(add) ?? 0), 0);

function named(files: { path: string }[]): string {
  const more = files.length - FILES_TO_NAME;
  return (
    files
      .slice(0, FILES_TO_NAME)
      .map(({ path }) => path)
      .join(', ') + (more > 0 ? ` and ${count(more)} more` : '')
  );
}

/** A commit has one writer, so if some files have a writer's random names, only those count. */
function namedByWriter(orphans: DeltaOrphan[]): DeltaOrphan[] {
  const random = orphans.filter(({ path }) => UUID.test(path));
  return random.length > 0 ? random : orphans;
}

/** Picks the orphans that the commit added. `files` and `rows` are what is unaccounted for. */
async function choose(
  { adoptable, earlier, isTimed }: DeltaOrphans,
  comparison: RowComparison,
  { files, rows }: { files?: number; rows?: number },
): Promise<{ chosen: DeltaOrphan[]; reason: string; superseded?: Add[]; foreign?: Add[] }> {
  const period = isTimed
    ? 'Nothing names it, and it was written between the commits around the lost one.'
    : 'Nothing names it. File times have been reset, so they cannot tell whose it is.';
  if (files === 0) return { chosen: [], reason: period };
  for (const pool of files === undefined ? [] : [adoptable, [...earlier, ...adoptable]]) {
    const exact =
      rows === undefined
        ? pool.length === files
          ? pool
          : null
        : onlySubset(pool, { files: files ?? 0, rows });
    if (exact)
      return {
        chosen: exact,
        reason: "Nothing names it, and it makes up the count in the commit's own metrics.",
      };
  }
  const alike = namedByWriter(adoptable);
  // Only files with a writer's UUID names can be retries. Others were converted, and all count.
  const written = alike.filter(({ path }) => UUID.test(path));
  const superseded = new Set(await comparison.superseded(written.map(({ add }) => add)));
  return {
    chosen: alike.filter(({ add }) => !superseded.has(add)).slice(-(files ?? 0)),
    reason: period,
    superseded: [...superseded],
    foreign: adoptable.filter((orphan) => !alike.includes(orphan)).map(({ add }) => add),
  };
}

function strayRisks(
  orphans: DeltaOrphans,
  chosen: DeltaOrphan[],
  dismissed: Add[],
  isCounted: boolean,
): Risk[] {
  const taken = new Set(chosen);
  const leftOut = [...orphans.adoptable, ...orphans.earlier].filter((orphan) => !taken.has(orphan));
  const passedOver = [...leftOut, ...orphans.others];
  const columns = [...new Set(chosen.flatMap(({ extraColumns }) => extraColumns))];
  const risks: (Risk | false)[] = [
    chosen.length > 0 &&
      !isCounted &&
      warning(
        'adoption',
        'A job that crashed at the same time would have left files that look the same. Check the adopted files.',
      ),
    chosen.length > 0 &&
      !isCounted &&
      !orphans.isTimed &&
      warning(
        'times-reset',
        'File times have been reset, as by a copy, so old files that were never vacuumed are adopted too. Rows that were deleted long ago may come back.',
      ),
    dismissed.length > 0 &&
      warning(
        'rows-left-out',
        `Leaves out ${plural(rowsOf(dismissed), 'row')} in files that a later one repeats, or that are named unlike the rest: ${named(dismissed)}. If the commit did add them, as a conversion can, import them before the next vacuum.`,
      ),
    columns.length > 0 &&
      warning(
        'schema-lost',
        `The adopted files have columns that the schema lacks: ${columns.join(', ')}. If the commit added them, add them again.`,
      ),
    passedOver.length > 0 &&
      note(
        'left-out',
        `Left out, as from another time or writer, unreadable or repeated by a later file: ${named(passedOver)}.`,
      ),
  ];
  return risks.filter((risk) => risk !== false);
}

/** Drops all of a partly recovered rewrite, since keeping half would lose rows. */
function rolledBack({ partial }: LostCommit): Reconstruction {
  return {
    grade: 'inferred',
    summary:
      'Replace it with a commit that changes no rows: part of what it wrote cannot be found.',
    adds: [],
    removes: [],
    others: partial.others.filter((action) => 'protocol' in action || 'metaData' in action),
    adopted: [],
    losses: [],
    risks: [
      warning(
        'commit-undone',
        'The commit is taken back whole. Rows that it deleted come back, and rows that it added or changed are as before it. Run its job again.',
      ),
    ],
  };
}

/** Rebuilds a commit from what is left of it, from later commits, and from orphan files. */
export async function inferredCommit(lost: LostCommit): Promise<Reconstruction> {
  const { survey, version, partial, live, definition } = lost;
  const { root } = survey.log;
  const { keyOf } = survey;
  const { added, outlived } = laterEvidence(lost);
  const known = [...partial.actions.adds, ...added];
  const written = known.filter((add) => !add.deletionVector);
  const expected = expectationOf(partial.actions.commitInfo);
  const wanted = {
    files: expected.adds === undefined ? undefined : Math.max(0, expected.adds - written.length),
    rows: expected.rows === undefined ? undefined : expected.rows - rowsOf(written),
  };

  const comparison = new RowComparison(survey, definition);
  // This keeps the files in the commit's surviving lines from counting as orphans.
  survey.commits.set(version, partial.actions);
  const orphans = await findOrphans(
    survey,
    definition,
    { after: version - 1, before: version },
    Boolean(wanted.files),
  );
  survey.commits.delete(version);
  const {
    chosen,
    reason,
    superseded = [],
    foreign = [],
  } = await choose(orphans, comparison, wanted);
  const dismissed = [...superseded, ...foreign];
  for (const add of dismissed) survey.dismissed.add(survey.locationOf(add));
  const adds = [...known, ...chosen.map(({ add }) => add)];

  const rebuilt = { ...partial.actions, adds };
  const isShort = lacksAdds(rebuilt, expected) || lacksVectors(rebuilt, expected);
  const isRewrite =
    partial.actions.removes.length > 0 || Boolean(expected.removes) || Boolean(expected.vectors);
  if (isShort && isRewrite && added.length === 0) return rolledBack(lost);

  // A file is live under only one deletion vector, so adding it again removes the old entry.
  const addedKeys = new Set(adds.map(keyOf));
  const addedPaths = new Set(adds.map((add) => survey.locationOf(add)));
  const stated = new Set(partial.actions.removes.map(keyOf));
  const isGone = (add: Add) =>
    stated.has(keyOf(add)) ||
    (addedPaths.has(survey.locationOf(add)) && !addedKeys.has(keyOf(add)));
  const gone = live.filter(isGone);
  const candidates = live.filter(
    (add) => !isGone(add) && !outlived.has(keyOf(add)) && !addedKeys.has(keyOf(add)),
  );
  const { removes, risks, isDoubtful } = await inferRemoves(lost, comparison, {
    adds,
    gone,
    candidates,
    superseded,
  });

  const unknownLoss = (path: string, rows: number | null): Loss => ({
    path,
    rows,
    partition: '',
    ranges: [],
  });
  const commitPath = relativeTo(root, survey.log.commitPath(version));
  // A truncated file among valid ones probably comes from a crashed task. If it is the only file,
  // it is taken to be the commit's.
  const unusable = [...orphans.unplaced, ...(adds.length === 0 ? orphans.unreadable : [])];
  const losses = [
    ...(isDoubtful
      ? removes.map((add) =>
          lossOf(root, definition.schema, new DeltaFile(survey.log, definition, add)),
        )
      : []),
    ...(isShort
      ? [unknownLoss(commitPath, expected.rows === undefined ? null : expected.rows - rowsOf(adds))]
      : (wanted.files === undefined ? unusable : []).map(({ path }) => unknownLoss(path, null))),
  ];
  if (wanted.files === undefined && adds.length === 0) risks.push(NOTHING_FOUND);
  const mayHaveMarked =
    definition.supports('deletionVectors') &&
    expected.vectors === undefined &&
    /^(?:DELETE|UPDATE|MERGE|RESTORE|)$/.test(operationOf(partial.actions.commitInfo));
  if (mayHaveMarked && !risks.some(({ code }) => code === 'deletes-lost')) risks.push(VECTORS_LOST);
  const out = gone.length + removes.length;
  return {
    grade: losses.length > 0 ? 'lossy' : 'inferred',
    summary: `Rebuild it from what survives, to add ${plural(adds.length, 'file')} and remove ${count(out)}.`,
    adds,
    removes: [...gone, ...removes],
    others: partial.others,
    adopted: chosen.map(({ path, rows }) => ({ path, rows, reason })),
    losses,
    risks: [...risks, ...strayRisks(orphans, chosen, dismissed, wanted.files === chosen.length)],
  };
}

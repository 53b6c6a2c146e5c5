import { type Risk, warning } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import { member } from '../../codecs/json';
import { sumOf } from '../../util/collections';
import { onlySubset } from '../../util/subset';
import type { Add } from '../log/actions';
import { expectationOf, isAppend, operationOf } from '../log/completeness';
import { liveRecords } from '../log/sums';
import type { LostCommit } from './lost-commit';
import type { RowComparison, RowOverlap } from './overlap';

/** More ways than this to pick a file that left no trace are not offered as a choice. */
const FILES_TO_OFFER = 5;

/** One answer to which older files a lost commit removed. */
export interface Removal {
  /** Starts a history's name. */
  name: string;
  /** What the commit did, after its number: "appended 12 rows". */
  did: string;
  evidence: string[];
  removes: Add[];
  risks: Risk[];
  /** Rows that leave the table although nothing shows that the commit changed them. */
  dropped?: number;
  isCompaction?: boolean;
  /** Whether a key shows that the added rows replace no older ones. */
  isAllNew?: boolean;
  /** Whether the added rows may replace older ones that stay, so that both are in the table. */
  mayDouble?: boolean;
}

export interface RemovalEvidence {
  adds: Add[];
  /** The files that it is known to have removed. */
  gone: Add[];
  /** The files that it may have removed. */
  candidates: Add[];
  /** Unnamed files whose rows the added ones repeat. */
  superseded: Add[];
  changeFiles: Add[];
  /** Whether it wrote deletion vectors that cannot be matched to their files. */
  lacksVectors: boolean;
}

const DELETES_LOST = warning(
  'deletes-lost',
  'Nothing records what the commit deleted. Rows that it deleted or overwrote without leaving a trace come back.',
);
const NOT_COMPARED = warning(
  'not-compared',
  'The adopted files were not compared with the older ones, so rows that it rewrote would be there twice. A deep repair compares tables of any size.',
);

const bytesOf = (files: Add[]) => sumOf(files, ({ size }) => size);
const rowsOf = (files: Add[]) => sumOf(files, (add) => liveRecords(add) ?? 0);

/** The only subset with this total size. `onlySubset` orders by `rows`, so sizes go there. */
function filesOfSize(candidates: Add[], files: number, bytes: number): Add[] {
  const weighed = candidates.map((add) => ({ add, rows: add.size, bytes: add.size }));
  return onlySubset(weighed, { files, rows: bytes })?.map(({ add }) => add) ?? [];
}

/** The files and bytes that the commit must still remove to give its checksum, if it has one. */
export async function checksumSurplus(
  { survey, version, live, partial }: LostCommit,
  { adds, gone }: Pick<RemovalEvidence, 'adds' | 'gone'>,
): Promise<{ files: number; bytes: number } | null> {
  const checksum = await survey.checksumOf(version, partial.actions);
  return (
    checksum && {
      files: live.length + adds.length - gone.length - checksum.numFiles,
      bytes: bytesOf(live) + bytesOf(adds) - bytesOf(gone) - checksum.tableSizeBytes,
    }
  );
}

/** The count and size of the commit's remaining removes, by its checksum or else its metrics. */
async function stillToRemove(
  lost: LostCommit,
  evidence: RemovalEvidence,
): Promise<{ files?: number; bytes?: number }> {
  const { commitInfo } = lost.partial.actions;
  const surplus = await checksumSurplus(lost, evidence);
  if (surplus && surplus.files >= 0 && surplus.bytes >= 0) return surplus;
  const { removes, vectors = 0 } = expectationOf(commitInfo);
  const marked = Math.min(vectors, evidence.adds.filter((add) => add.deletionVector).length);
  if (removes !== undefined) return { files: Math.max(0, removes + marked - evidence.gone.length) };
  return isAppend(commitInfo) && operationOf(commitInfo) !== 'MERGE' ? { files: 0 } : {};
}

/** The files that hold the added rows today. A later rewrite's output stands in for a lost file. */
async function readableRows(
  lost: LostCommit,
  comparison: RowComparison,
  adds: Add[],
): Promise<Add[]> {
  const { survey, version } = lost;
  const found = await comparison.present(adds);
  const lacking = new Set(adds.filter((add) => !found.includes(add)).map(survey.keyOf));
  for (let each = version + 1; lacking.size > 0 && each <= survey.latest; each++) {
    const { adds: outputs, removes } = survey.surviving(each);
    if (removes.filter((remove) => lacking.delete(survey.keyOf(remove))).length === 0) continue;
    const whole = await comparison.present(outputs);
    const replaced = new Set(removes.map(survey.keyOf));
    found.splice(0, Infinity, ...found.filter((add) => !replaced.has(survey.keyOf(add))), ...whole);
    for (const add of outputs) if (!whole.includes(add)) lacking.add(survey.keyOf(add));
  }
  return found;
}

function appended(
  { adds, gone }: RemovalEvidence,
  risks: Risk[],
  evidence: string[] = [],
): Removal {
  const rows = plural(rowsOf(adds), 'row');
  if (gone.length > 0)
    return { name: 'rewrite', did: `wrote ${rows}`, evidence, removes: [], risks };
  const did = adds.length > 0 ? `appended ${rows}` : 'added no rows';
  return { name: 'append', did, evidence, removes: [], risks };
}

function replaced(removes: Add[], evidence: string, rest: Partial<Removal> = {}): Removal {
  const did = `replaced ${plural(removes.length, 'file')}`;
  return { name: 'rewrite', did, evidence: [evidence], removes, risks: [], ...rest };
}

/** The only subset that includes the `sources`, and holds the rows that the metrics count. */
function filesOfRows(
  lost: LostCommit,
  { gone, candidates }: RemovalEvidence,
  sources: Add[],
  files: number,
): Add[] {
  const { rewrittenRows } = expectationOf(lost.partial.actions.commitInfo);
  if (rewrittenRows === undefined) return [];
  const weigh = (add: Add) => ({ add, rows: liveRecords(add) ?? NaN, bytes: add.size });
  const others = candidates.filter((add) => !sources.includes(add)).map(weigh);
  const rows = [...gone, ...sources].reduce((rest, add) => rest - weigh(add).rows, rewrittenRows);
  if (sources.length > files || [rows, ...others.map((one) => one.rows)].some(Number.isNaN))
    return [];
  const rest = onlySubset(others, { files: files - sources.length, rows });
  return rest ? [...sources, ...rest.map(({ add }) => add)] : [];
}

/** For a commit whose checksum or metrics say how many files it removed. */
async function byCount(
  lost: LostCommit,
  comparison: RowComparison,
  evidence: RemovalEvidence,
  overlap: RowOverlap | null,
  { files, bytes }: { files: number; bytes?: number },
): Promise<Removal[]> {
  const { adds, candidates } = evidence;
  const sources = overlap?.sources.map(({ add }) => add) ?? [];
  const known = overlap?.isTelling && sources.length <= files ? sources : [];
  const present = new Set(await comparison.present(candidates));
  const beside = comparison.inPartitionsOf(candidates, adds);
  const match = [
    sources,
    candidates,
    bytes === undefined ? [] : filesOfSize(candidates, files, bytes),
    filesOfRows(lost, evidence, known, files),
    [...known, ...candidates.filter((add) => !present.has(add))],
    beside,
  ].find(
    (choice) =>
      choice.length === files &&
      bytesOf(choice) === (bytes ?? bytesOf(choice)) &&
      known.every((add) => choice.includes(add)),
  );
  const counted = `Its own count shows that it removed ${plural(files, 'file')}.`;
  if (match) return [replaced(match, counted)];
  const isDelete = operationOf(lost.partial.actions.commitInfo) === 'DELETE';
  const others = (isDelete || adds.length === 0 ? candidates : beside).filter(
    (add) => !known.includes(add),
  );
  const { rewrittenRows } = expectationOf(lost.partial.actions.commitInfo);
  const fitting = others.filter((add) =>
    bytes === undefined
      ? rowsOf([...evidence.gone, ...known, add]) === rewrittenRows
      : bytesOf([...known, add]) === bytes,
  );
  const rivals = fitting.length > 1 ? fitting : others;
  if (files - known.length === 1 && rivals.length > 1 && rivals.length <= FILES_TO_OFFER)
    return rivals.map((add, index) =>
      replaced([...known, add], `${counted} One was ${add.path}.`, {
        name: `rewrite${index + 1}`,
        dropped: liveRecords(add) ?? undefined,
      }),
    );
  const message = `The commit removed ${plural(files - known.length, 'file')} that nothing identifies. The rows that it deleted or replaced in them come back.`;
  return [
    replaced(known, counted, {
      evidence: [message],
      risks: [warning('deletes-lost', message)],
      mayDouble: !isDelete && adds.length > 0,
    }),
  ];
}

/** For a commit that says it overwrote the table, which a writer may do by partition. */
function byOverwrite(comparison: RowComparison, { adds, candidates }: RemovalEvidence): Removal[] {
  const beside = comparison.inPartitionsOf(candidates, adds);
  const whole = replaced(candidates, 'It overwrote the whole table.', { name: 'overwrite' });
  if (beside.length === candidates.length) return [whole];
  const evidence = 'It overwrote only the partitions that it wrote to.';
  return [whole, replaced(beside, evidence, { name: 'overwrite-partitions' })];
}

/** For a commit that left no counts: an append and a rewrite may both explain repeated rows. */
function byRows(
  lost: LostCommit,
  evidence: RemovalEvidence,
  overlap: RowOverlap,
  lostRows: number,
): Removal[] {
  const { sources, fresh, isTelling, isExact, key } = overlap;
  if (sources.length === 0)
    return [{ ...appended(evidence, [DELETES_LOST]), isAllNew: overlap.isAllNew }];
  const total = (part: 'copied' | 'changed' | 'dropped') =>
    sumOf(sources, (source) => source[part]);
  const [copied, changed, dropped] = [total('copied'), total('changed'), total('dropped')];
  const removes = sources.map(({ add }) => add);
  const files = plural(removes.length, 'older file');
  const taken = (kind: string, why: string, isCompaction = false): Removal => {
    const message = `${why} The commit is taken for ${kind}, which takes ${files} out of the table. Nothing is deleted from storage.`;
    const risks = [warning('taken-for-rewrite', message), ...(isCompaction ? [] : [DELETES_LOST])];
    return replaced(removes, why, { risks, isCompaction });
  };
  const written = evidence.adds.length;
  if (
    (isExact && removes.length > written) ||
    (changed + dropped === 0 && fresh > 0 && fresh === lostRows)
  )
    return [taken('a compaction', `Its files hold exactly the rows of ${files}.`, isExact)];
  const { commitInfo } = lost.partial.actions;
  const isStated =
    evidence.gone.length > 0 ||
    (evidence.changeFiles.length > 0 && dropped === 0) ||
    /^(?:DELETE|UPDATE|MERGE|OPTIMIZE)$/.test(operationOf(commitInfo)) ||
    member(commitInfo?.operationParameters, 'mode') === 'Overwrite';
  if (isStated && isTelling)
    return [taken('a rewrite', `It changed rows, and its files hold those of ${files}.`)];
  const why = [
    copied > 0 && `It repeats ${plural(copied, 'row')} of ${files}.`,
    changed > 0 &&
      `It has other values for ${plural(changed, 'older row')}${key === undefined ? '' : ` with the same ${key}`}.`,
  ]
    .filter(Boolean)
    .join(' ');
  if (isTelling && copied > 0 && changed > 0 && dropped === 0) return [taken('an update', why)];
  const rewrite = taken('a rewrite', why);
  rewrite.evidence.push(
    dropped > 0
      ? `It replaced those rows, and deleted the other ${plural(dropped, 'row')} in ${files}.`
      : 'It replaced those rows, so each is in the table once.',
  );
  rewrite.evidence.push('Other files that it may have removed whole left no trace, and stay.');
  return [
    appended(
      evidence,
      [DELETES_LOST],
      [why, 'It left the older rows as they were, so both are in the table.'],
    ),
    { ...rewrite, dropped },
  ];
}

/** Every answer that fits the commit's counts, its parameters and the rows of its files. */
export async function inferRemovals(
  lost: LostCommit,
  comparison: RowComparison,
  evidence: RemovalEvidence,
): Promise<Removal[]> {
  const { adds, candidates, superseded, changeFiles } = evidence;
  const { files, bytes } = await stillToRemove(lost, evidence);
  if (files === 0) return [appended(evidence, [])];
  const written = await readableRows(
    lost,
    comparison,
    adds.filter((add) => !add.deletionVector),
  );
  let overlap = await comparison.overlap(written, candidates, changeFiles);
  // A file that got a deletion vector stays, with its other rows.
  if (overlap && evidence.lacksVectors)
    overlap.sources = overlap.sources.filter(({ dropped }) => dropped === 0);
  if (files !== undefined) return byCount(lost, comparison, evidence, overlap, { files, bytes });

  const parameters = lost.partial.actions.commitInfo?.operationParameters;
  if (member(parameters, 'mode') === 'Overwrite' && !member(parameters, 'predicate'))
    return byOverwrite(comparison, evidence);
  if (!overlap) {
    const why = 'Its rows were not compared with the older ones. A deep check compares any amount.';
    return [{ ...appended(evidence, [NOT_COMPARED, DELETES_LOST], [why]), mayDouble: true }];
  }
  // A compaction's inputs may include files that nothing names, or that are gone.
  if (overlap.fresh > 0 && superseded.length > 0) {
    const wider = await comparison.overlap(written, [...candidates, ...superseded]);
    if (wider?.isExact) overlap = { ...overlap, fresh: 0, isExact: true };
  }
  const beside = comparison.inPartitionsOf(candidates, written);
  const present = new Set(await comparison.present(beside));
  return byRows(lost, evidence, overlap, rowsOf(beside.filter((add) => !present.has(add))));
}

import { type Risk, warning } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import { member } from '../../codecs/json';
import { onlySubset } from '../../util/subset';
import type { Add } from '../log/actions';
import { expectationOf, isAppend, operationOf } from '../log/completeness';
import { liveRecords } from '../log/sums';
import type { LostCommit } from './lost-commit';
import type { RowOverlap, RowComparison } from './overlap';

export interface InferredRemoves {
  removes: Add[];
  risks: Risk[];
  /** True if rows leave the table on weak evidence. */
  isDoubtful?: boolean;
}

const bytesOf = (files: Add[]) => files.reduce((total, { size }) => total + size, 0);

/** The only subset with this total size. `onlySubset` orders by `rows`, so sizes go there. */
function filesOfSize(candidates: Add[], files: number, bytes: number): Add[] {
  const weighed = candidates.map((add) => ({ add, rows: add.size, bytes: add.size }));
  return onlySubset(weighed, { files, rows: bytes })?.map(({ add }) => add) ?? [];
}

/** The count and size of the commit's remaining removes, by its checksum or else its metrics. */
async function stillToRemove(
  lost: LostCommit,
  adds: Add[],
  gone: Add[],
): Promise<{ files?: number; bytes?: number }> {
  const { survey, version, live, partial } = lost;
  const { commitInfo } = partial.actions;
  const checksum = await survey.checksumOf(version, partial.actions);
  if (checksum) {
    const files = live.length + adds.length - gone.length - checksum.numFiles;
    const bytes = bytesOf(live) + bytesOf(adds) - bytesOf(gone) - checksum.tableSizeBytes;
    if (files >= 0 && bytes >= 0) return { files, bytes };
  }
  const { removes, vectors = 0 } = expectationOf(commitInfo);
  if (removes !== undefined) return { files: Math.max(0, removes + vectors - gone.length) };
  return isAppend(commitInfo) && operationOf(commitInfo) !== 'MERGE' ? { files: 0 } : {};
}

/** Infers the removed files from duplicated rows, for a commit that left no counts. */
function byOverlap({
  sources,
  fresh,
  dropped,
  isTelling,
  isCompaction,
}: RowOverlap): InferredRemoves {
  if (sources.length === 0) return { removes: [], risks: [] };
  const files = plural(sources.length, 'older file');
  if (isCompaction) {
    const message = `The adopted files hold exactly the rows of ${files}, so the commit is taken for a compaction, and those files leave the table.`;
    return { removes: sources, risks: [warning('taken-for-rewrite', message)] };
  }
  if (dropped === 0 || !isTelling) {
    const message = `The adopted files repeat rows of ${files}. The commit is taken for an append; if it was a rewrite, those rows will be there twice.`;
    return { removes: [], risks: [warning('rows-repeat', message)] };
  }
  const kind = fresh === 0 ? 'a delete' : 'an update';
  const message = `The adopted files repeat part of ${files}, so the commit is taken for ${kind}. Those files leave the table, and with them ${plural(dropped, 'row')} that it is taken to have deleted or changed. The files stay in storage.`;
  return {
    removes: sources,
    risks: [warning('taken-for-rewrite', message)],
    isDoubtful: fresh !== 0 && fresh !== dropped,
  };
}

/** Where several commits are lost, a compaction's inputs may include files that nothing names. */
async function overlapOf(
  comparison: RowComparison,
  written: Add[],
  candidates: Add[],
  superseded: Add[],
): Promise<RowOverlap | null> {
  const overlap = await comparison.overlap(written, candidates);
  if (!overlap?.fresh || superseded.length === 0) return overlap;
  const wider = await comparison.overlap(written, [...candidates, ...superseded]);
  return wider?.isCompaction ? { ...wider, sources: overlap.sources } : overlap;
}

/** The only subset that includes the `sources` and holds the rows that a delete counted. */
function filesOfDelete(
  lost: LostCommit,
  gone: Add[],
  sources: Add[],
  candidates: Add[],
  files: number,
): Add[] {
  const { copiedOrDeleted } = expectationOf(lost.partial.actions.commitInfo);
  if (copiedOrDeleted === undefined) return [];
  const weigh = (add: Add) => ({ add, rows: liveRecords(add) ?? NaN, bytes: add.size });
  const others = candidates.filter((add) => !sources.includes(add)).map(weigh);
  const rows = [...gone, ...sources].reduce((rest, add) => rest - weigh(add).rows, copiedOrDeleted);
  if (sources.length > files || [rows, ...others.map((one) => one.rows)].some(Number.isNaN))
    return [];
  const rest = onlySubset(others, { files: files - sources.length, rows });
  return rest ? [...sources, ...rest.map(({ add }) => add)] : [];
}

/** Which of the `candidates` a lost commit removed, given its adds and the files known `gone`. */
export async function inferRemoves(
  lost: LostCommit,
  comparison: RowComparison,
  {
    adds,
    gone,
    candidates,
    superseded,
  }: Record<'adds' | 'gone' | 'candidates' | 'superseded', Add[]>,
): Promise<InferredRemoves> {
  const { files, bytes } = await stillToRemove(lost, adds, gone);
  if (files === 0) return { removes: [], risks: [] };
  const written = await comparison.present(adds.filter((add) => !add.deletionVector));
  const overlap = await overlapOf(comparison, written, candidates, superseded);
  const parameters = lost.partial.actions.commitInfo?.operationParameters;
  const isOverwrite =
    member(parameters, 'mode') === 'Overwrite' && !member(parameters, 'predicate');

  if (files === undefined) {
    if (isOverwrite) {
      const message = `The commit was an overwrite, so all ${plural(candidates.length, 'older file')} leave the table. If it overwrote only some partitions, this takes too many.`;
      return {
        removes: candidates,
        risks: [warning('taken-for-overwrite', message)],
        isDoubtful: candidates.length > 0,
      };
    }
    const unknown = warning(
      'deletes-lost',
      'Nothing records what the commit deleted. Rows that it deleted or overwrote without leaving a trace come back.',
    );
    const uncompared = warning(
      'not-compared',
      'The adopted files were not compared with the older ones, so rows that it rewrote would be there twice. A deep repair compares tables of any size.',
    );
    const inferred = overlap ? byOverlap(overlap) : { removes: [], risks: [uncompared] };
    return { ...inferred, risks: [...inferred.risks, unknown] };
  }

  const present = new Set(await comparison.present(candidates));
  const choices = [
    overlap?.sources ?? [],
    candidates,
    bytes === undefined ? [] : filesOfSize(candidates, files, bytes),
    filesOfDelete(lost, gone, overlap?.isTelling ? overlap.sources : [], candidates, files),
    candidates.filter((add) => !present.has(add)),
    comparison.inPartitionsOf(candidates, written),
  ];
  const match = choices.find(
    (choice) => choice.length === files && bytesOf(choice) === (bytes ?? bytesOf(choice)),
  );
  if (match) return { removes: match, risks: [] };
  const known = overlap?.isTelling && overlap.sources.length < files ? overlap.sources : [];
  const message = `The commit removed ${plural(files - known.length, 'file')} that nothing identifies. The rows that it deleted or replaced in them come back.`;
  return { removes: known, risks: [warning('deletes-lost', message)] };
}

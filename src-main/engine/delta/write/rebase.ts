import { refuse, unsafe } from '../../../contract/errors';
import { lostAt } from '../../conflicts/fork';
import type { CommitOptions, CommitOutcome } from '../../model/commit';
import type { ReadWriteSet } from '../../model/read-write-set';
import { join } from '../../storage/locations';
import { backOff, COMMIT_ATTEMPTS, OUT_OF_TRIES } from '../../util/backoff';
import { UNATTENDED } from '../../util/task';
import { DeltaWinningCommits } from '../conflicts/winning-commits';
import { commitsAfter } from '../history';
import { commitName } from '../log/listing';
import type { DeltaSnapshot } from '../snapshot';
import { tipOf, type LogTip } from '../tip';
import { Versions } from '../versions';
import { buildCommit, publishCommit, type CommitDraft } from './commit';

export function requireWritable({ definition }: LogTip, { removes }: CommitDraft): void {
  const removesRows = removes.some(({ dataChange }) => dataChange !== false);
  refuse(definition.writeRefusal() ?? (removesRows ? definition.removeRefusal() : undefined));
}

async function requireNoStaleChecksum({ log, listing }: Versions, version: number): Promise<void> {
  const leftover = `.${commitName(version)}.crc`;
  // Hadoop writes this file just before or after the commit, so it is stale only if it stays
  // without one.
  if (!listing.names.has(leftover) || (await log.context.storage.stat(log.commitPath(version))))
    return;
  throw unsafe(
    `The log has a checksum for version ${version}, and no such commit.`,
    `Spark would reject a new commit ${version}. Find out what happened to the old one, then move ${leftover} out of the log.`,
    { path: join(log.folder, leftover) },
  );
}

/** Commits after whatever has landed since the base, unless any of that conflicts. */
export async function commitOnto(
  base: DeltaSnapshot,
  draft: CommitDraft,
  readWriteSet: ReadWriteSet,
  options: CommitOptions = {},
): Promise<CommitOutcome> {
  const { log } = base;
  const winningCommits = await DeltaWinningCommits.after(base, UNATTENDED);
  const lost = async (obstacle: string | null) =>
    lostAt(
      await winningCommits.fork(readWriteSet, UNATTENDED, obstacle),
      await commitsAfter(await Versions.list(log), base.state.version, UNATTENDED),
    );
  for (let tries = 1; ; tries++) {
    if (!(await winningCommits.admit(readWriteSet, UNATTENDED))) return lost(null);
    if (tries > COMMIT_ATTEMPTS) return lost(OUT_OF_TRIES);
    const { tip } = winningCommits;
    // A feature that has arrived with a new protocol may ask more of new rows than we checked.
    if (tip.definition !== base.definition && draft.adds.length > 0) {
      refuse(tip.definition.appendRefusal());
    }
    await requireNoStaleChecksum(winningCommits.versions, tip.version + 1);
    requireWritable(tip, draft);
    const commit = await buildCommit(log.context, { base: tipOf(base), tip }, draft, options);
    const result = await publishCommit(log, commit);
    if (result.outcome !== 'conflicted') return result;
    await backOff(tries);
  }
}

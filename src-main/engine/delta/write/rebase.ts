import { LakewrightError } from '../../../contract/errors';
import { lostAt } from '../../conflicts/fork';
import { backOff, COMMIT_ATTEMPTS, OUT_OF_TRIES } from '../../model/backoff';
import type { CommitOptions, CommitOutcome } from '../../model/change';
import { UNATTENDED } from '../../model/context';
import type { Footprint } from '../../model/footprint';
import { join } from '../../storage/locations';
import { Arrivals, type Tip } from '../conflicts/arrivals';
import { commitsAfter } from '../history';
import { commitName } from '../log/listing';
import type { DeltaSnapshot } from '../snapshot';
import { Versions } from '../versions';
import { claim, type Draft } from './commit';
import { assignRowIds } from './file-actions';

/** The duties that every commit has. They follow the version that it lands on, not the one it read. */
export function fitOnto(tip: Tip, draft: Draft): Draft {
  const refusal =
    tip.definition.writeRefusal() ??
    (draft.removes.some(({ dataChange }) => dataChange !== false)
      ? tip.definition.removeRefusal()
      : undefined);
  if (refusal) throw refusal;
  const tracksRows = [tip, draft].some(({ definition }) => definition.supports('rowTracking'));
  if (!tracksRows || draft.definition.property('delta.rowTrackingSuspended') === 'true')
    return draft;
  const { adds, domains } = assignRowIds(tip, draft.adds, draft.removes);
  return { ...draft, adds, domains: [...draft.domains, ...domains] };
}

async function requireNoStaleChecksum({ log, listing }: Versions, version: number): Promise<void> {
  const leftover = `.${commitName(version)}.crc`;
  // Hadoop writes this just before or after the commit itself, so only a lasting one is stale.
  if (!listing.names.has(leftover) || (await log.context.storage.stat(log.commitPath(version))))
    return;
  throw new LakewrightError(
    'unsafe-operation',
    `The log has a checksum for version ${version}, and no such commit.`,
    {
      path: join(log.folder, leftover),
      hint: `Spark would reject a new commit ${version}. Find out what happened to the old one, then move ${leftover} out of the log.`,
    },
  );
}

/** Commits after whatever has landed since the base, unless any of that conflicts. */
export async function commitOnto(
  base: DeltaSnapshot,
  draft: Draft,
  footprint: Footprint,
  options: CommitOptions = {},
): Promise<CommitOutcome> {
  const { log } = base;
  const arrivals = await Arrivals.after(base, UNATTENDED);
  const lost = async (obstacle: string | null) =>
    lostAt(
      await arrivals.fork(footprint, UNATTENDED, obstacle),
      await commitsAfter(await Versions.list(log), base.state.version, UNATTENDED),
    );
  for (let tries = 1; ; tries++) {
    if (!(await arrivals.admit(footprint, UNATTENDED))) return lost(null);
    if (tries > COMMIT_ATTEMPTS) return lost(OUT_OF_TRIES);
    const { tip } = arrivals;
    // A feature that has arrived with a new protocol may ask more of new rows than we checked.
    if (tip.definition !== base.definition && draft.adds.length > 0) {
      const refusal = tip.definition.appendRefusal();
      if (refusal) throw refusal;
    }
    await requireNoStaleChecksum(arrivals.versions, tip.version + 1);
    const outcome = await claim({ log, base, tip }, fitOnto(tip, draft), options);
    if (outcome) return outcome;
    await backOff(tries);
  }
}

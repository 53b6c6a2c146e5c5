import { LakewrightError, unsafe } from '../../../../contract/errors';
import { NoReply } from '../http';
import { TRIES, waitBeforeRetry } from '../retry';
import type { RowsChanged } from '../row-pointer';
import type { Entry } from './api';
import { getEntry, isThrown, Thrown, type Call, type HiveClient, type TableName } from './client';
import { isTrue, rowOf } from './entry';
import { LOCKS_BY_DEFAULT, withLock, type LockCheck } from './lock';

export const LOCK_PROPERTY = 'engine.hive.lock-enabled';
const MODIFIED = 'The table has been modified';

export interface Attempt {
  /** For messages, such as `commit to shop.orders`. */
  purpose: string;
  /** Reads the catalog again, to learn whether a change that was not confirmed has landed. */
  hasLanded(): Promise<boolean>;
  /** Is told why the outcome is unknown. */
  onUnknown?(reason: string): void;
}

export function alter(call: Call, name: TableName, table: Entry, expectedPointer?: string) {
  const properties = {
    DO_NOT_UPDATE_STATS: 'true',
    ...(expectedPointer !== undefined && {
      expected_parameter_key: 'metadata_location',
      expected_parameter_value: expectedPointer,
    }),
  };
  return call('alter_table_with_environment_context', { ...name, table, context: { properties } });
}

/** Sends a change once, and finds out what became of it. It throws only if nothing changed. */
export async function sendOnce(
  client: HiveClient,
  send: () => Promise<unknown>,
  attempt: Attempt,
): Promise<RowsChanged> {
  let failure: Thrown | NoReply;
  try {
    await send();
    return 1;
  } catch (error) {
    // Another writer has taken the new name, or removed the entry.
    if (
      isThrown(error, 'InvalidOperation') &&
      /(already exists|doesn't exist)$/.test(error.message)
    )
      return 0;
    const mayHaveActed =
      (error instanceof NoReply && error.mayHaveArrived) ||
      isThrown(error, 'Meta', 'Application', 'AlreadyExists');
    if (!mayHaveActed) {
      // A listener runs after the change is made, and its failure reads like a refusal.
      if (error instanceof Thrown && (await attempt.hasLanded().catch(() => false))) return 1;
      throw error;
    }
    failure = error;
  }
  // A server retries by itself when its database fails, and can then refuse what it has done.
  const isLost = isThrown(failure, 'AlreadyExists') || failure.message.includes(MODIFIED);
  try {
    // With no answer it may still be at work, and any lock is kept for that long.
    const looks = failure instanceof NoReply ? TRIES : 1;
    for (let look = 1; look <= looks; look++) {
      if (look > 1) await waitBeforeRetry(look - 1);
      if (await attempt.hasLanded()) return 1;
    }
    if (isLost) return 0;
  } catch (error) {
    if (!(error instanceof LakewrightError)) throw error;
  }
  attempt.onUnknown?.((client.explain(attempt.purpose, failure) as Error).message);
  return 'unknown';
}

/** As in Java: the table's property, or else the catalog's setting, or else locks. */
export function usesLocks({ properties }: HiveClient, property: string | undefined): boolean {
  return isTrue(property ?? properties[LOCKS_BY_DEFAULT] ?? 'true');
}

/**
 * An older server ignores the expected pointer, and no version number tells of a backport. So it is
 * sent a wrong one, in an alter that every Hive refuses anyway, since it adds a partition key.
 */
async function requireConditionalAlter(
  { reference }: HiveClient,
  call: Call,
  name: TableName,
  entry: Entry,
): Promise<void> {
  const partitionKeys = [...(entry.partitionKeys ?? []), { name: 'lakewright_probe', type: 'int' }];
  try {
    await alter(call, name, { ...entry, partitionKeys }, 'lakewright-probe');
  } catch (error) {
    if (isThrown(error, 'Meta') && error.message.includes(MODIFIED)) return;
    if (!isThrown(error, 'InvalidOperation')) throw error;
    // Any other refusal, such as of an entry that has just gone, says nothing of the check.
    if (!error.message.includes('partition keys')) throw error;
  }
  throw unsafe(
    `${name.dbName}.${name.tableName} is set to commit without locks, but the catalog ${reference} does not check the pointer in an alter, so one commit could overwrite another.`,
    `Nothing was changed. That needs HIVE-26882, as in Hive 2.3.10 and 4. Or pause the table's writers, and set ${LOCK_PROPERTY} to true with Spark.`,
  );
}

export interface GuardedChange extends Attempt {
  /** What the entry must still point at. */
  pointer: string | null;
  locks: boolean;
  /** Ends the wait for the lock. */
  signal?: AbortSignal;
  send(call: Call, entry: Entry, expected?: string): Promise<unknown>;
}

/** Changes an Iceberg table's entry, unless another writer has moved its pointer. */
export function changeEntry(
  client: HiveClient,
  name: TableName,
  change: GuardedChange,
): Promise<RowsChanged> {
  const { pointer, purpose } = change;
  const compareAndSend = (isHeld?: LockCheck) =>
    client.change(purpose, async (call) => {
      const entry = await getEntry(call, name);
      if (!entry || rowOf(entry).current !== pointer) return 0;
      if (!isHeld) await requireConditionalAlter(client, call, name, entry);
      else if (!(await isHeld())) return 0;
      // Sent under a lock too: other writers may turn locks off in settings that we cannot see.
      const expected = pointer ?? undefined;
      const changed = await sendOnce(client, () => change.send(call, entry, expected), change);
      if (changed !== 1 || !isHeld || (await isHeld())) return changed;
      change.onUnknown?.(
        'Its lock was lost meanwhile, so this commit and another may have overwritten each other.',
      );
      return 'unknown';
    });
  return change.locks ? withLock(client, name, compareAndSend, change.signal) : compareAndSend();
}

import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { LakewrightError } from '../../../../contract/errors';
import type { CatalogProperties } from '../uri';
import type { LockId } from './api';
import type { Call, HiveClient, TableName } from './client';
import { userOf } from './updated-entry';

export const LOCKS_BY_DEFAULT = 'iceberg.engine.hive.lock-enabled';
const HEARTBEAT = 'iceberg.hive.lock-heartbeat-interval-ms';
const [MIN_WAIT, MAX_WAIT] = ['lock-check-min-wait-time', 'lock-check-max-wait-time'];
const CHECKS = 'lock-check-retries';
export const LOCK_SETTINGS = [LOCKS_BY_DEFAULT, HEARTBEAT, MIN_WAIT, MAX_WAIT, CHECKS];

const [EXCLUSIVE, TABLE_LEVEL] = [3, 2];
const [ACQUIRED, WAITING] = [1, 2];

function setting(settings: CatalogProperties, name: string, fallback: number): number {
  return Number(settings[name]) > 0 ? Number(settings[name]) : fallback;
}

/** Whether the lock is still held. Asking renews it, and never throws: a change may have landed. */
export type LockCheck = () => Promise<boolean>;

/** An exclusive lock on one table, which is what Java and PyIceberg take. */
class TableLock {
  readonly #agent = `Lakewright-${randomUUID()}`;
  readonly #purpose: string;
  #id: LockId | undefined;

  constructor(
    private readonly client: HiveClient,
    private readonly name: TableName,
  ) {
    this.#purpose = `lock ${name.dbName}.${name.tableName}`;
  }

  /** By default it waits for about a minute. The waits are in seconds, as PyIceberg's are. */
  async acquire(signal?: AbortSignal): Promise<void> {
    const { client, name } = this;
    const { properties } = client;
    const component = [
      { type: EXCLUSIVE, level: TABLE_LEVEL, dbname: name.dbName, tablename: name.tableName },
    ];
    const holder = { user: userOf(properties), hostname: hostname(), agentInfo: this.#agent };
    const request = { component, ...holder };
    let lock = await client.change(this.#purpose, (call) => call('lock', { request }));
    this.#id = lock.lockid;
    const [least, most] = [setting(properties, MIN_WAIT, 0.05), setting(properties, MAX_WAIT, 5)];
    const checks = setting(properties, CHECKS, 22);
    for (let check = 0; lock.state === WAITING && check < checks; check++) {
      await sleep(1000 * Math.min(least * 1.5 ** check, most), undefined, { signal }).catch(() => {
        // Only an error of ours tells the callers that nothing was sent, so that they clean up.
        throw new LakewrightError('cancelled', 'Cancelled.');
      });
      lock = await this.#ask((call) => call('check_lock', { request: { lockid: this.#id } }));
    }
    if (lock.state !== ACQUIRED) throw await this.#stillLocked();
  }

  readonly isHeld: LockCheck = () =>
    this.#ask((call) => call('heartbeat', { request: { lockid: this.#id } })).then(
      () => true,
      () => false,
    );

  /** A lock whose reply was lost is found by its agent, or it would hold up every writer. */
  async release(): Promise<void> {
    const lockid =
      this.#id ?? (await this.#locks()).find(({ agentInfo }) => agentInfo === this.#agent)?.lockid;
    if (lockid) await this.#ask((call) => call('unlock', { request: { lockid } }));
  }

  #ask<T>(work: (call: Call) => Promise<T>): Promise<T> {
    return this.client.read(this.#purpose, work);
  }

  async #locks() {
    return (await this.#ask((call) => call('show_locks', { request: this.name }))).locks ?? [];
  }

  async #stillLocked(): Promise<LakewrightError> {
    const locks = await this.#locks().catch(() => []);
    const held = locks.find(({ state }) => state === ACQUIRED);
    const holder = held
      ? `${held.user} on ${held.hostname} holds lock ${held.lockid?.toDecimalString()}`
      : 'another writer holds the lock';
    return new LakewrightError(
      'catalog-failed',
      `Cannot ${this.#purpose} in the catalog ${this.client.reference}: ${holder}.`,
      {
        hint: `Nothing was changed. Try again, or raise the catalog's ${CHECKS}. If that writer has died, its lock must expire or be removed in the metastore.`,
      },
    );
  }
}

export async function withLock<T>(
  client: HiveClient,
  name: TableName,
  work: (isHeld: LockCheck) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const lock = new TableLock(client, name);
  let heartbeat: NodeJS.Timeout | undefined;
  try {
    await lock.acquire(signal);
    const interval = setting(client.properties, HEARTBEAT, 20_000);
    heartbeat = setInterval(() => void lock.isHeld(), interval);
    return await work(lock.isHeld);
  } finally {
    clearInterval(heartbeat);
    // The outcome stands whatever becomes of this, and the server expires a lock that is left.
    await lock.release().catch(() => undefined);
  }
}

import { AsyncLocalStorage } from 'node:async_hooks';
import { LakewrightError } from '../../../../contract/errors';
import type { Transaction } from '../../../model/format';
import type { HttpReply, NoReply } from '../http';
import type { RestClient } from './client';

type Reply = HttpReply | NoReply;

/** One table's part in a transaction. */
class Member {
  /** The change that waits to be sent. */
  waiting: { change: object; answer: (reply: Promise<Reply>) => void } | undefined;
  /** Set once its work has ended. */
  hasLanded: boolean | undefined;
  /** Whether its change was dropped for another table's sake. */
  isWithdrawn = false;
  #wake = (): void => undefined;

  constructor(readonly client: RestClient) {}

  submit(change: object): Promise<Reply> {
    return new Promise((answer) => {
      this.waiting = { change, answer };
      this.#wake();
    });
  }

  end(hasLanded: boolean): void {
    this.hasLanded = hasLanded;
    this.#wake();
  }

  answer(reply: Promise<Reply>): void {
    const { waiting } = this;
    this.waiting = undefined;
    waiting?.answer(reply);
  }

  /** Resolves once it has a change waiting, or has ended. */
  async paused(): Promise<void> {
    if (!this.waiting && this.hasLanded === undefined)
      await new Promise<void>((wake) => (this.#wake = wake));
  }
}

/** Scoped to one member's work, so that another commit to the same table never joins by accident. */
const current = new AsyncLocalStorage<Member>();

/** The reply to this change's transaction. Undefined if the commit under way is in none. */
export function sendInTransaction(client: RestClient, change: object): Promise<Reply> | undefined {
  const member = current.getStore();
  return member?.client === client ? member.submit(change) : undefined;
}

/**
 * `transactions/commit`. Each table is committed by its ordinary writer, whose request is held until
 * all have one. Each then reads the one reply as its own: after a lost race it checks for conflicts
 * and tries again, and after a lost reply it looks for its commit. That also tells the truth about
 * a server that applies only some of the changes, as Iceberg's reference server can.
 */
export class RestTransaction implements Transaction {
  constructor(private readonly client: RestClient) {}

  async run<T>(
    works: (() => Promise<T>)[],
    hasLanded: (result: T) => boolean,
  ): Promise<(T | null)[]> {
    const members: Member[] = [];
    const results: Promise<T | null>[] = [];
    const hasFailed = () => members.some((member) => member.hasLanded === false);
    for (const work of works) {
      if (hasFailed()) break;
      const member = new Member(this.client);
      const result = current.run(member, work);
      result.then(
        (value) => member.end(hasLanded(value)),
        () => member.end(false),
      );
      members.push(member);
      results.push(result.then((value) => (member.isWithdrawn ? null : value)));
      results.at(-1)?.catch(() => undefined);
      await member.paused();
    }
    for (let held; (held = members.filter(({ waiting }) => waiting)).length > 0;) {
      const reply = hasFailed() ? withdraw(held) : this.#send(held);
      for (const member of held) member.answer(reply);
      await Promise.all(held.map((member) => member.paused()));
    }
    const ended = await Promise.all(results);
    return works.map((_, index) => ended[index] ?? null);
  }

  #send(members: Member[]): Promise<Reply> {
    const changes = members.map(({ waiting }) => waiting?.change);
    return this.client.post(['transactions', 'commit'], { 'table-changes': changes });
  }
}

function withdraw(members: Member[]): Promise<never> {
  for (const member of members) member.isWithdrawn = true;
  return Promise.reject(new LakewrightError('cancelled', 'Another table could not be committed.'));
}

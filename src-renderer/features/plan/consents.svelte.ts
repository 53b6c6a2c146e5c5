import type { ConnectionStatus } from '../../../src-main/contract/connections';
import { consentOf, type Intent } from '../../../src-main/contract/intents';
import { upgradesOf, type Plan } from '../../../src-main/contract/plans';
import type { TableAddress } from '../../../src-main/contract/tables';
import type { AsyncCall } from '../../calls/task.svelte';
import { connectionOf, lockOn } from '../connections/status.svelte';
import { repairConsent } from '../doctor/consent';
import { cleanupConsent } from '../maintenance/consent';

type Topic = 'statement' | 'upgrade';

/** What the user must allow before a plan is applied. Each plan asks anew, and none can agree for itself. */
export class Consents {
  /** The connection that is written through. */
  readonly connection: AsyncCall<ConnectionStatus | null>;
  /** Where a write was refused. A catalog says where a new table goes only as it is created. */
  refusedAt = $state<string>();
  readonly #plan: () => Plan | undefined;
  /** The plan for which each was agreed. */
  #agreed = $state.raw<Partial<Record<Topic, Plan | undefined>>>({});

  /** Call it while a component initialises. */
  constructor(address: TableAddress, intent: Intent, plan: () => Plan | undefined) {
    this.#plan = plan;
    // A salvage only reads its table.
    const { to } = consentOf(intent);
    const target = to === undefined ? address : { table: to };
    this.connection = connectionOf(
      () => target,
      () => this.refusedAt,
    );
  }

  /** A loss or a risk, in the first person. */
  get statement(): string | undefined {
    const plan = this.#plan();
    return plan && (repairConsent(plan) ?? cleanupConsent(plan));
  }

  get upgrades(): number {
    return upgradesOf(this.#plan() ?? { risks: [] }).length;
  }

  /** What has yet to be allowed. */
  get lacking(): string | undefined {
    if (this.statement && !this.has('statement')) return 'Confirm the statement above first.';
    if (this.upgrades > 0 && !this.has('upgrade')) return 'Agree to the protocol upgrade first.';
    return lockOn(this.connection.value);
  }

  has(topic: Topic): boolean {
    return this.#agreed[topic] !== undefined && this.#agreed[topic] === this.#plan();
  }

  set(topic: Topic, isAgreed: boolean): void {
    this.#agreed = { ...this.#agreed, [topic]: isAgreed ? this.#plan() : undefined };
  }
}

import { toErrorData, type ErrorData } from '../../../src-main/contract/errors';
import type { Progress } from '../../../src-main/contract/methods';
import type { ApplyResult, Intent, Plan } from '../../../src-main/contract/plans';
import type { TableAddress } from '../../../src-main/contract/tables';
import { workspace, type PlanSource } from '../../app/workspace.svelte';
import { host } from '../../calls/host';
import { Task } from '../../calls/task.svelte';

/** Why a plan has not been committed. */
export type Setback =
  Exclude<ApplyResult, { outcome: 'committed' }> | { outcome: 'refused'; error: ErrorData };

/** One plan under review, from deriving it to the outcome of its commit. */
export class Review {
  readonly address: TableAddress;
  readonly plan = new Task<Plan>();
  readonly saving = new Task<string | null>();
  intent: Intent;
  setback = $state.raw<Setback | null>(null);
  committing = $state(false);
  progress = $state.raw<Progress | null>(null);
  #applying = new AbortController();
  /** Asked afresh for each plan, and never read from one. */
  upgradeProtocol = $state(false);

  constructor(source: PlanSource) {
    const loaded = 'loaded' in source ? source.loaded : null;
    const { address, intent } =
      'loaded' in source ? { ...source.loaded.plan, ...source.loaded.plan.table } : source;
    this.address = address;
    this.intent = $state.raw(intent);
    this.plan.value = loaded?.plan;
    this.setback = loaded?.conflict ?? null;
    if (!loaded) this.replan();
  }

  /** Only the plan on screen can be applied, and only once. */
  get ready(): Plan | undefined {
    return this.plan.running || this.committing || this.setback ? undefined : this.plan.value;
  }

  replan(intent = this.intent): void {
    this.intent = intent;
    this.setback = null;
    this.upgradeProtocol = false;
    this.saving.reset();
    void this.plan.run((options) =>
      host.call('plan.create', { address: this.address, intent }, options),
    );
  }

  save(): void {
    const plan = this.ready;
    if (plan) void this.saving.run(() => host.savePlan(plan));
  }

  /** Stops the writing of data files. A commit in flight still finishes, and is reported. */
  stop(): void {
    this.#applying.abort();
  }

  /** Whether the plan was committed. */
  async apply(): Promise<boolean> {
    const { ready: plan, address } = this;
    if (!plan) return false;
    this.committing = true;
    this.progress = null;
    this.#applying = new AbortController();
    const options = {
      signal: this.#applying.signal,
      onProgress: (progress: Progress) => (this.progress = progress),
    };
    const result = await host
      .call('plan.apply', { address, plan, upgradeProtocol: this.upgradeProtocol }, options)
      .catch((error: unknown): Setback => ({ outcome: 'refused', error: toErrorData(error) }));
    this.committing = false;
    workspace.reloads++;
    if (result.outcome !== 'committed') {
      this.setback = result;
      return false;
    }
    workspace.success = {
      title: plan.title,
      table: plan.table.name,
      address: plan.table.address,
      undo: result.undo,
      repair: result.repair,
      cleanup: result.cleanup,
    };
    return true;
  }
}

import { toErrorData } from '../../../src-main/contract/errors';
import type { LakeScope } from '../../../src-main/contract/lake';
import type {
  MigrationPlan,
  MigrationRequest,
  MigrationReview,
} from '../../../src-main/contract/migrations';
import { upgradesOf } from '../../../src-main/contract/plans';
import { host } from '../../calls/host';
import { AsyncCall } from '../../calls/task.svelte';
import { scopeOf, workspace, type LakeSource } from '../../state/workspace.svelte';
import { StepsCommit } from '../plan/steps.svelte';
import { FileWatch } from './file-watch';
import { obstacleTo } from './verdicts';

export type MigrationInputs = Omit<MigrationRequest, 'path' | 'catalog' | 'showValues'>;

const MOST_WATCHED_QUERIES = 200;

function namedFiles({ script, policy }: MigrationInputs): string[] {
  return [script.kind === 'path' ? script.path : [], policy ?? []].flat();
}

/** The other files that a review read. Of many queries, those with problems. */
function otherFiles({ policy, consumers }: MigrationReview): string[] {
  const queries = (consumers?.queries ?? [])
    .toSorted((left, right) => right.problems.length - left.problems.length)
    .map(({ file }) => `${consumers?.folder ?? ''}/${file}`);
  return [policy ?? [], [...new Set(queries)].slice(0, MOST_WATCHED_QUERIES)].flat();
}

/** One migration, from its review to each table's outcome. */
export class MigrationState {
  readonly plan = new AsyncCall<MigrationPlan>();
  readonly steps = new StepsCommit();
  inputs = $state.raw<MigrationInputs | null>(null);
  /** Whether the plan is on screen, in the review's place. */
  showsPlan = $state(false);
  #upgradeAgreedFor = $state.raw<MigrationPlan>();
  #files = new FileWatch();

  constructor(readonly scope: LakeScope) {}

  get upgrades(): number {
    return (this.plan.value?.steps ?? []).flatMap(({ plan }) => upgradesOf(plan)).length;
  }

  /** Each plan asks anew. */
  get agreesToUpgrade(): boolean {
    return this.#upgradeAgreedFor !== undefined && this.#upgradeAgreedFor === this.plan.value;
  }

  set agreesToUpgrade(isAgreed: boolean) {
    this.#upgradeAgreedFor = isAgreed ? this.plan.value : undefined;
  }

  /** Why there is no plan to look at. */
  get obstacle(): string | undefined {
    const { value, running } = this.plan;
    if (running) return 'The review is under way.';
    return value ? obstacleTo(value) : 'There is no review.';
  }

  /** Why the plan on screen cannot be applied. */
  get lacking(): string | undefined {
    if (this.steps.commit.running) return 'The commits are under way.';
    if (this.steps.outcomes) return 'There is no current plan.';
    const lacksConsent = this.upgrades > 0 && !this.agreesToUpgrade;
    return this.obstacle ?? (lacksConsent ? 'Agree to the protocol upgrade first.' : undefined);
  }

  open(inputs: MigrationInputs): void {
    if (this.steps.commit.running) return;
    this.close();
    this.inputs = inputs;
    this.review();
  }

  close(): void {
    this.plan.reset();
    this.steps.reset();
    this.inputs = null;
    this.showsPlan = false;
    this.#files = new FileWatch();
  }

  /** Reads the files and the tables anew. With `then`, it goes on to the plan if there is one. */
  review(then?: 'plan'): void {
    const { inputs } = this;
    if (!inputs || this.steps.commit.running) return;
    // After a commit, the old review no longer describes the tables.
    if (this.steps.outcomes) this.plan.reset();
    this.steps.reset();
    this.showsPlan &&= then === 'plan';
    const files = this.#files;
    void this.plan.run(async (options) => {
      await files.reset(namedFiles(inputs));
      const request = { ...this.scope, ...inputs, showValues: true };
      const plan = await host
        .call('migration.plan', request, options)
        .catch(async (error: unknown) => {
          // It may be a policy that was found, and not named.
          const { path } = toErrorData(error);
          if (path) await files.watch([...namedFiles(inputs), path]);
          throw error;
        });
      await files.watch([...namedFiles(inputs), ...otherFiles(plan.review)]);
      if (!options.signal?.aborted) this.showsPlan = then === 'plan' && !obstacleTo(plan);
      return plan;
    });
  }

  /** Like `review`, but it never takes the place of a commit's outcome. */
  refresh(): void {
    if (!this.plan.running && !this.steps.isSettled) this.review();
  }

  /** Whether an edit to one of the files has started another review. */
  async noticeEdits(): Promise<boolean> {
    const isIdle = () => !this.plan.running && !this.steps.isSettled;
    if (!isIdle()) return false;
    const isEdited = (await this.#files.isEdited()) && isIdle();
    if (isEdited) this.review();
    return isEdited;
  }

  async apply(): Promise<void> {
    if (this.lacking) return;
    const steps = (this.plan.value?.steps ?? []).map(({ address, plan }) => ({ address, plan }));
    const input = { steps, upgradeProtocol: this.agreesToUpgrade };
    await this.steps.run(steps, async (options) => {
      const result = await host.call('plan.applySteps', input, options);
      if (result.outcome === 'unknown') return result;
      return { ...result, steps: result.steps.map((outcome) => [outcome]) };
    });
    // The same statements again are a decision for one run.
    if (this.inputs) this.inputs = { ...this.inputs, again: undefined };
  }
}

const migrations: Record<string, MigrationState> = {};

/** It outlives its page, so that leaving the page never loses the outcome of a commit. */
export function migrationOf(source: LakeSource): MigrationState {
  const scope = scopeOf(source);
  return (migrations[JSON.stringify(scope)] ??= new MigrationState(scope));
}

export function showMigration(source: LakeSource, inputs: MigrationInputs): void {
  migrationOf(source).open(inputs);
  workspace.lakeView = 'migration';
}

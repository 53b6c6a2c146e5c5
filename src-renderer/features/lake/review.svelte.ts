import { SvelteSet } from 'svelte/reactivity';
import type {
  CommitFilter,
  LakePlan,
  LakeRequest,
  LakeScope,
  TableStep,
} from '../../../src-main/contract/lake';
import { isChanging, qualifiedName } from '../../../src-main/contract/lake-text';
import { plural } from '../../../src-main/contract/text';
import { host } from '../../calls/host';
import { AsyncCall } from '../../calls/task.svelte';
import { addressKey, scopeOf, workspace, type LakeSource } from '../../state/workspace.svelte';
import { StepsCommit } from '../plan/steps.svelte';

/** One plan for many tables, from making it to each table's outcome. */
export class LakeReview extends StepsCommit {
  readonly plan = new AsyncCall<LakePlan>();
  request = $state.raw<LakeRequest | null>(null);
  /** Whether the user has agreed to go on although some places could not be listed. */
  acceptsProblems = $state(false);
  readonly #leftOut = new SvelteSet<string>();
  /** The timeline's filter when the review began. */
  #filter: CommitFilter | undefined;

  constructor(readonly scope: LakeScope) {
    super();
  }

  /** The plan, less the tables that the user has left out. */
  get chosen(): LakePlan | undefined {
    const plan = this.plan.value;
    return plan && { ...plan, tables: plan.tables.filter((step) => this.isChosen(step)) };
  }

  get except(): string[] {
    return (this.plan.value?.tables ?? [])
      .filter((step) => !this.isChosen(step))
      .map(qualifiedName);
  }

  /** Why the plan on screen cannot be applied. */
  get lacking(): string | undefined {
    const { chosen } = this;
    if (!chosen || this.plan.running || this.outcomes) return 'There is no current plan.';
    if (this.commit.running) return 'The commits are under way.';
    const blocked = chosen.tables.filter(({ state }) => state === 'blocked').length;
    if (blocked > 0) return `${plural(blocked, 'table')} cannot go back. Untick to leave out.`;
    if (chosen.problems.length > 0 && !this.acceptsProblems)
      return 'Agree to go on without the places that could not be listed.';
    return chosen.tables.some(isChanging) ? undefined : 'No table would change.';
  }

  isChosen({ address }: TableStep): boolean {
    return !this.#leftOut.has(addressKey(address));
  }

  choose({ address }: TableStep, isChosen: boolean): void {
    if (isChosen) this.#leftOut.delete(addressKey(address));
    else this.#leftOut.add(addressKey(address));
  }

  start(request: LakeRequest): void {
    this.#leftOut.clear();
    this.#filter = workspace.lakeFilter;
    this.replan(request);
  }

  replan(request = this.request): void {
    if (!request || this.commit.running) return;
    this.close();
    this.request = request;
    void this.plan.run((options) => host.call('lake.plan', { ...this.scope, request }, options));
  }

  close(): void {
    this.plan.reset();
    this.reset();
    this.request = null;
    this.acceptsProblems = false;
  }

  /** Gives way to another job's timeline, unless a commit's fate has yet to be read. */
  closeIfOutdated(): void {
    if (this.#filter !== workspace.lakeFilter && (this.isWhole || !this.isSettled)) this.close();
  }

  async apply(): Promise<void> {
    if (this.lacking) return;
    const steps = (this.chosen?.tables ?? [])
      .filter(isChanging)
      .map(({ address, plan, followUps }) => {
        return { address, plan, followUps: followUps.map(({ intent }) => intent) };
      });
    await this.run(steps, (options) => host.call('lake.apply', { steps }, options));
  }
}

const reviews: Record<string, LakeReview> = {};

/** A lake's review outlives its page, so that leaving the page never loses the outcome of a commit. */
export function reviewOf(source: LakeSource): LakeReview {
  const scope = scopeOf(source);
  return (reviews[JSON.stringify(scope)] ??= new LakeReview(scope));
}

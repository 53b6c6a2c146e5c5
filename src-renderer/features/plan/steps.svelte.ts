import type { ErrorData } from '../../../src-main/contract/errors';
import type { LakeResult } from '../../../src-main/contract/lake';
import { fateOf, type TableFate } from '../../../src-main/contract/lake-text';
import type { CallOptions } from '../../../src-main/contract/methods';
import type { StepOutcome } from '../../../src-main/contract/plans';
import type { TableAddress } from '../../../src-main/contract/tables';
import { CommitCall } from '../../calls/commit.svelte';
import { addressKey, workspace } from '../../state/workspace.svelte';

/** The commits of a plan for several tables, and each table's outcome. */
export class StepsCommit {
  readonly commit = new CommitCall();
  /** By the table's address. Null until the plan has been applied. */
  outcomes = $state.raw<Record<string, StepOutcome[] | undefined> | null>(null);
  /** Why the plan was refused as a whole. */
  refusal = $state.raw<ErrorData | null>(null);

  get fates(): TableFate[] {
    return Object.values(this.outcomes ?? {}).map((own) => fateOf(own ?? []).fate);
  }

  /** Whether every commit has landed. */
  get isWhole(): boolean {
    return this.outcomes !== null && this.fates.every((fate) => fate === 'committed');
  }

  /** Whether the plan can no longer be changed. */
  get isSettled(): boolean {
    return this.outcomes !== null || this.commit.running;
  }

  /** Sorts first the table at which the commits stopped. */
  rankOf(address: TableAddress): number {
    const own = this.outcomes?.[addressKey(address)];
    return own ? ['skipped', 'committed'].indexOf(fateOf(own).fate) : 2;
  }

  reset(): void {
    this.outcomes = this.refusal = null;
  }

  async run(
    steps: { address: TableAddress }[],
    call: (options: CallOptions) => Promise<LakeResult>,
  ): Promise<void> {
    const result = await this.commit.run(call);
    workspace.reloads++;
    if (result.outcome === 'refused') this.refusal = result.error;
    const outcomesAt = (index: number): StepOutcome[] | undefined => {
      if (result.outcome === 'refused') return [{ outcome: 'skipped' }];
      return result.outcome === 'unknown' ? [result] : result.steps[index];
    };
    this.outcomes = Object.fromEntries(
      steps.map(({ address }, index) => [addressKey(address), outcomesAt(index)]),
    );
  }
}

import { hasCode, LakewrightError, orElse, unsafe } from '../../../contract/errors';
import { withParts } from '../../../contract/hints';
import type { Commit } from '../../../contract/history';
import type { IntentOf } from '../../../contract/intents';
import type { Risk } from '../../../contract/plans';
import type { CellConflict } from '../../../contract/row-undo';
import type { Table } from '../../model/table';
import type { Task } from '../../util/task';
import { commitsAfter } from '../history';
import type { Planner } from '../plans/planner';
import { openReadable } from '../plans/targets';
import type { Tables } from '../tables';
import { proposeRevert, revertConflicts } from '../undo/revert';
import { planningInZone } from '../zones/check';
import { isMaintenance } from './commits';
import { refusalIn } from './scope';

/** Takes back one run: some of a job's commits, with nothing but maintenance between them. */
export type Revert = IntentOf<'revert'>;

export interface Parts {
  tables: Tables;
  planner: Planner;
}

const CONFLICTS_AT_ONCE = 50_000;

const changesRows = (commit: Commit) =>
  !isMaintenance(commit) && commit.category !== 'schema' && commit.category !== 'properties';
const onlyAppend = (commits: Commit[]) =>
  commits.filter(changesRows).every(({ category }) => category === 'append');

/** Appends can conflict only with a run that took rows away. */
const mayConflict = (run: Commit[], later: Commit[]) =>
  later.some(changesRows) && !onlyAppend([...run, ...later]);

/**
 * A job's runs in one table, which are reverted from the newest to the oldest. The table that an
 * older run will meet does not exist yet. But each of its cells is as it was just before the first
 * newer run that touched it, or else as it is now. So the run is checked against those versions.
 */
export class Runs {
  /** `lineage` is newest first, and reaches back to the oldest run. */
  constructor(
    private readonly parts: Parts,
    private readonly table: Table,
    private readonly lineage: Commit[],
    private readonly task: Task,
  ) {}

  static async since(parts: Parts, table: Table, { version }: Revert, task: Task): Promise<Runs> {
    const { parent } = await table.snapshot(version, task);
    const latest = await table.snapshot(undefined, task);
    const commits = parent && (await commitsAfter(table, parent, latest.version, task));
    if (commits) return new Runs(parts, table, commits.reverse(), task);
    throw unsafe(
      `The table is no longer built on ${table.traits.versionNoun} ${version}.`,
      'Make a new plan.',
    );
  }

  /** Throws unless `run` can be reverted once the `newer` runs, given newest first, have been. */
  async check(run: Revert, newer: Revert[]): Promise<Risk[]> {
    const { onConflict = 'refuse' } = run;
    await this.#requireSameDefinition(run, newer);
    // With a key, a choice settles any conflict.
    if (onConflict === 'refuse' || !run.key) await this.#requireNoConflict(run, newer);
    const trial = (policy: Revert['onConflict']) =>
      this.parts.planner
        .create(this.table.address, { ...run, onConflict: policy }, this.task)
        .then(({ risks }) => risks)
        // Reverting a newer run may bring back the rows that this one wrote.
        .catch(orElse([], 'nothing-to-change'));
    try {
      return await trial('refuse');
    } catch (error) {
      if (!hasCode(error, 'cells-conflict')) throw error;
      // What is left are the newer runs' own changes, and those that the choice settles.
      const { identity } = await this.#conflicts(run, undefined, 0, 1);
      if (identity.by === 'whole-rows') return [];
      return trial(onConflict === 'refuse' ? 'override' : onConflict);
    }
  }

  /**
   * Whether an earlier attempt passed over this run, as there was nothing to revert. That leaves no
   * commit, and the rows that an older run's revert then brought back could pass for this run's.
   */
  async wasPassedOver(run: Revert, standingReverts: Commit[]): Promise<boolean> {
    const [newest, oldest] = this.#span(run);
    const older = new Set(this.lineage.slice(oldest).map(({ id }) => id));
    const next = this.lineage
      .slice(0, newest)
      .findLast((one) => standingReverts.includes(one) && older.has(one.revertedVersion ?? ''));
    if (!next?.parent) return false;
    try {
      await proposeRevert(await this.#planningAt(next.parent, run), run);
      return false;
    } catch (error) {
      return refusalIn(error).code === 'nothing-to-change';
    }
  }

  /** The run's place in the lineage, as for `slice`. */
  #span({ version, through = version }: Revert): [number, number] {
    const place = (id: string) => this.lineage.findIndex((commit) => commit.id === id);
    return [place(through), place(version) + 1];
  }

  async #planningAt(at: string | undefined, run: Revert) {
    const { planningOn } = await openReadable(this.parts.tables, this.table.address, this.task);
    return planningInZone(planningOn(await this.table.snapshot(at, this.task)), run);
  }

  async #conflicts(run: Revert, at: string | undefined, offset: number, limit: number) {
    return revertConflicts(await this.#planningAt(at, run), run, { offset, limit });
  }

  #commitsOf(run: Revert): Commit[] {
    return this.lineage.slice(...this.#span(run));
  }

  /** For each of the runs, the other writers' commits that follow it, up to the next newer one. */
  #othersAfter(runs: Revert[]): Commit[][] {
    const spans = runs.map((one) => this.#span(one));
    return spans.map(([end], index) => this.lineage.slice(spans[index - 1]?.[1] ?? 0, end));
  }

  /** A run that changed only the schema or the properties has no cells. Its own revert judges it. */
  async #requireSameDefinition(run: Revert, newer: Revert[]): Promise<void> {
    if (this.#commitsOf(run).some(changesRows)) return;
    for (const [last] of this.#othersAfter([...newer, run])
      .slice(1)
      .reverse()) {
      if (!last) continue;
      const planning = await this.#planningAt(last.id, run);
      await proposeRevert(planning, run).catch(orElse(null, 'nothing-to-change'));
    }
  }

  async #requireNoConflict(run: Revert, newer: Revert[]): Promise<void> {
    const { lineage } = this;
    const own = this.#commitsOf(run);
    const jobs = new Set(newer.flatMap((one) => this.#commitsOf(one)).map(({ id }) => id));
    const versions = this.#othersAfter([...newer, run]).flatMap((others) =>
      mayConflict(own, others) ? (others[0]?.id ?? []) : [],
    );
    // A later overwrite ends the use of row ids, so the present can show more than the past.
    for (const at of new Set(versions.length > 0 ? [...versions.reverse(), lineage[0]?.id] : [])) {
      for (let offset = 0, total = 1; offset < total; offset += CONFLICTS_AT_ONCE) {
        const page = await this.#conflicts(run, at, offset, CONFLICTS_AT_ONCE);
        total = page.total;
        const foreign = page.conflicts.find(({ setBy }) => !setBy || !jobs.has(setBy.id));
        if (!foreign) continue;
        const { onConflict = 'refuse' } = run;
        const isKeyed = page.identity.by !== 'whole-rows';
        if (onConflict !== 'refuse' && (isKeyed || (onConflict === 'keep' && onlyAppend(own))))
          break;
        throw this.#conflict(run, foreign, isKeyed);
      }
    }
  }

  #conflict({ version, through }: Revert, { setBy }: CellConflict, isKeyed: boolean): Error {
    const noun = this.table.traits.versionNoun;
    const name = through ? `${noun}s ${version} to ${through}` : `${noun} ${version}`;
    const culprit = setBy ? `${noun} ${setBy.id}` : 'a later commit';
    const choose = withParts` between the later values and the old ones with ${{ option: 'onConflict', cli: '--on-conflict keep or override' }}.`;
    const key = withParts`Name the columns that tell rows apart with ${{ option: 'key', cli: '--key TABLE=COLUMN' }}. Then choose`;
    return new LakewrightError(
      'cells-conflict',
      `Cannot revert ${name}: ${culprit}, which this plan keeps, has changed the same rows.`,
      { hint: [...(isKeyed ? ['Choose'] : key), ...choose] },
    );
  }
}

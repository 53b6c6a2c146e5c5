import type { Finding } from '../../../contract/doctor';
import { LakewrightError } from '../../../contract/errors';
import type { ApplyResult, Plan } from '../../../contract/plans';
import type { FileChanges } from '../../model/data-file';
import type { RepairableTable, RepairStep } from '../../model/doctor';
import { UNATTENDED, type Task } from '../../util/task';
import { withoutRowValues } from '../plans/without-values';
import type { Tables } from '../tables';
import {
  JOURNAL_FORMAT_VERSION,
  repairId,
  journalUndoRefusal,
  type RepairJournal,
} from './journal';
import { reportClosing, reportOpening } from './report';
import { RepairRun, type StepFailure } from './run';
import { verifyRepair, type Verdict } from './verification';

/** One repair from its backup to its report: journalled, taken, and verified by reading. */
export class RepairOperation {
  readonly #run: RepairRun;
  /** A task that cannot be cancelled, since stopping midway would leave a repair to resume. */
  readonly #steady: Task;

  constructor(
    private readonly tables: Tables,
    private readonly repairable: RepairableTable,
    private readonly task: Task,
  ) {
    this.#run = new RepairRun(tables.context.storage, repairable);
    this.#steady = { ...UNATTENDED, report: task.report };
  }

  async begin(
    plan: Plan,
    findings: Finding[],
    steps: RepairStep[],
    files: FileChanges,
  ): Promise<ApplyResult> {
    const startedAt = this.#now();
    const id = repairId(startedAt, this.tables.context.newId());
    const journal: RepairJournal = {
      formatVersion: JOURNAL_FORMAT_VERSION,
      id,
      title: plan.title,
      grade: plan.repair?.grade ?? 'lossless',
      startedAt,
      state: 'running',
      steps: await this.#run.prepare(id, steps, this.task),
      token: plan.baseToken,
      taken: 0,
      plan: withoutRowValues(plan),
    };
    if ((await this.repairable.token(this.task)) !== plan.baseToken) {
      const message =
        'The table was committed to while it was being backed up. Nothing was changed.';
      return { outcome: 'conflicted', message, winners: [] };
    }
    this.task.signal.throwIfAborted();
    await this.#run.journals.appendReport(
      id,
      reportOpening(plan, startedAt, findings, journal.steps),
    );
    await this.#run.journals.save(journal);
    return this.#finish(
      journal,
      plan,
      files.added.map(({ location }) => location),
    );
  }

  /** Goes on with a repair, or with its undoing. */
  async resume(journal: RepairJournal, plan: Plan): Promise<ApplyResult> {
    const failure = await this.#run.obstruction(journal);
    return failure ? this.#abandon(journal, failure) : this.#finish(journal, plan, []);
  }

  async undo(done: RepairJournal, plan: Plan): Promise<ApplyResult> {
    const journal: RepairJournal = { ...done, state: 'undoing', taken: 0 };
    const failure = await this.#run.obstruction(journal);
    if (failure) return { ...failure, message: `${failure.message} Nothing was changed.` };
    await this.#run.journals.save(journal);
    return this.#finish(journal, plan, []);
  }

  async #finish(journal: RepairJournal, plan: Plan, added: string[]): Promise<ApplyResult> {
    const { journals } = this.#run;
    const { id } = journal;
    const isUndo = journal.state === 'undoing';
    try {
      const failure = await this.#run.advance(journal, this.#steady);
      if (failure?.outcome === 'unknown') return this.#interrupted(failure.message);
      if (failure) return await this.#abandon(journal, failure);
      const { version, ...verdict } = await this.#verify(journal, plan, added);
      const closing = reportClosing(
        isUndo ? 'Undone' : 'Verification',
        this.#now(),
        verdict.verification,
        verdict.remaining,
      );
      await journals.appendReport(id, closing);
      const finished: RepairJournal = { ...journal, state: isUndo ? 'undone' : 'done' };
      await journals.save(finished);
      const canUndo = journalUndoRefusal(finished, [finished], journal.token) === null;
      return {
        outcome: 'committed',
        version,
        undo: canUndo ? { kind: 'undo-repair', id } : null,
        repair: { id, report: journals.reportLocation(id), ...verdict },
      };
    } catch (error) {
      if (!(error instanceof LakewrightError)) throw error;
      return this.#interrupted(error.message);
    }
  }

  /** The steps are all taken by now, so a cancel ends only the checking. */
  async #verify(journal: RepairJournal, plan: Plan, added: string[]): Promise<Verdict> {
    try {
      return await verifyRepair(this.tables, this.repairable, { journal, plan, added }, this.task);
    } catch (error) {
      if (!this.task.signal.aborted) throw error;
      const verification = 'Every step was taken. The check afterwards was cancelled: run doctor.';
      return { version: null, verification, remaining: plan.repair?.remaining ?? [] };
    }
  }

  async #abandon(journal: RepairJournal, failure: StepFailure): Promise<ApplyResult> {
    const { journals } = this.#run;
    await journals.appendReport(
      journal.id,
      reportClosing('Abandoned', this.#now(), failure.message),
    );
    await journals.save({ ...journal, state: 'abandoned' });
    const cause = failure.message.replace(/ Nothing was changed\.$/, '');
    return {
      ...failure,
      message: `${cause} The repair stopped there; any steps before it stand, and are listed in ${journals.reportLocation(journal.id)}. Run doctor again.`,
    };
  }

  #interrupted(cause: string): ApplyResult {
    return {
      outcome: 'unknown',
      message: `The repair was interrupted. ${cause}`,
      hint: 'Nothing is lost. Run the repair again: it finds out which steps were taken, and takes the rest.',
    };
  }

  #now(): string {
    return new Date(this.tables.context.now()).toISOString();
  }
}

import type { FileChangePage } from '../../../contract/diff';
import {
  isRepairIntent,
  isWithin,
  type RepairConsent,
  type RepairIntent,
} from '../../../contract/doctor';
import { LakewrightError } from '../../../contract/errors';
import type { Commit } from '../../../contract/history';
import type { ApplyResult, Plan } from '../../../contract/plans';
import type { TableAddress } from '../../../contract/tables';
import { Cache } from '../../model/cache';
import type { Task } from '../../model/context';
import type { FileChanges } from '../../model/data-file';
import type { Patient } from '../../model/doctor';
import { conflictWith, tableReplaced, type Conflict } from '../../model/outcomes';
import type { Page } from '../../model/table';
import { toLocation } from '../../storage/locations';
import { fileChangePage } from '../compare/versions';
import { openPatient } from '../doctor/doctor';
import { hasSameEffect, invalidPlan } from '../plans/plan-document';
import type { Tables } from '../tables';
import { proposeResumption, proposeUndo } from './from-journal';
import { isUnfinished, Journals } from './journal';
import { proposeMending } from './mend';
import type { RepairProposal } from './proposal';
import { proposeSalvage } from './salvage';

const WINNERS_TO_SHOW = 20;

export type RepairPlan = Plan & { intent: RepairIntent };

export function isRepairPlan(plan: Plan): plan is RepairPlan {
  return isRepairIntent(plan.intent);
}

/** A plan file can neither consent to a loss nor name a folder: whoever applies it must. */
export function requireConsent({ intent }: RepairPlan, given: RepairConsent = {}): void {
  const missing: string[] = [];
  const accept = ('accept' in intent ? intent.accept : undefined) ?? 'lossless';
  if (!isWithin(accept, given.accept ?? 'lossless')) missing.push(`--accept ${accept}`);
  const folders = {
    backup: intent.kind === 'repair' ? intent.backup : undefined,
    to: intent.kind === 'salvage' ? intent.to : undefined,
  };
  for (const name of ['backup', 'to'] as const) {
    const [wanted, named] = [folders[name], given[name]];
    if (wanted !== undefined && (named === undefined || toLocation(named) !== wanted))
      missing.push(`--${name} ${wanted}`);
  }
  if (missing.length === 0) return;
  throw new LakewrightError(
    'invalid-plan',
    'A plan file cannot accept a risk or choose a folder on your behalf.',
    {
      hint: `Nothing was changed. If you agree with the plan, apply it with ${missing.join(' ')}.`,
    },
  );
}

/** Makes and applies the plans that cannot assume a readable table. */
export class Repairs {
  /** For paging through a plan under review. Applying never uses it. */
  readonly #files = new Cache<FileChanges>(2);

  constructor(private readonly tables: Tables) {}

  async create(address: TableAddress, intent: RepairIntent, task: Task): Promise<Plan> {
    const { plan, files } = await this.#propose(
      await openPatient(this.tables, address, task),
      intent,
      task,
    );
    await this.#files.get(plan.checksum, () => Promise.resolve(files));
    return plan;
  }

  async files(
    address: TableAddress,
    plan: RepairPlan,
    page: Page,
    task: Task,
  ): Promise<FileChangePage> {
    const files = await this.#files.get(plan.checksum, async () => {
      const checked = await this.check(address, plan, task);
      if ('plan' in checked) return checked.files;
      throw invalidPlan('the table has been committed to since it was made');
    });
    return fileChangePage(await openPatient(this.tables, address, task), files, page);
  }

  /** Derives a reviewed plan again, on the table as it is now. */
  async check(
    address: TableAddress,
    reviewed: RepairPlan,
    task: Task,
  ): Promise<RepairProposal | Conflict> {
    const patient = await openPatient(this.tables, address, task);
    if ((await patient.token(task)) !== reviewed.baseToken)
      return conflictWith(await this.#winners(patient, reviewed, task));
    const proposal = await this.#propose(patient, reviewed.intent, task);
    if (proposal.plan.table.id !== reviewed.table.id) throw tableReplaced(patient.location);
    if (proposal.plan.baseToken !== reviewed.baseToken || !hasSameEffect(reviewed, proposal.plan))
      throw invalidPlan('its effect or its risks are no longer those that were reviewed');
    return proposal;
  }

  async apply(address: TableAddress, reviewed: RepairPlan, task: Task): Promise<ApplyResult> {
    const checked = await this.check(address, reviewed, task);
    return 'plan' in checked ? checked.apply(task) : checked;
  }

  async #propose(patient: Patient, intent: RepairIntent, task: Task): Promise<RepairProposal> {
    const { tables } = this;
    if (intent.kind === 'salvage') return proposeSalvage(tables, patient, intent, task);
    if (intent.kind === 'undo-repair') return proposeUndo(tables, patient, intent, task);
    const resolved =
      intent.kind === 'repair' && intent.backup !== undefined
        ? { ...intent, backup: toLocation(intent.backup) }
        : intent;
    const unfinished = (await new Journals(tables.context.storage, patient.location).list()).find(
      isUnfinished,
    );
    return unfinished
      ? proposeResumption(tables, patient, unfinished, resolved, task)
      : proposeMending(tables, patient, resolved, task);
  }

  /** As far as a table that may still be broken can tell. */
  async #winners({ address }: Patient, { baseVersion }: Plan, task: Task): Promise<Commit[]> {
    try {
      const table = await this.tables.open(address, task);
      const { commits } = await table.history({ limit: WINNERS_TO_SHOW }, task);
      return commits.slice(
        0,
        Math.max(
          0,
          commits.findIndex(({ version }) => version === baseVersion),
        ),
      );
    } catch (error) {
      if (error instanceof LakewrightError && error.code !== 'cancelled') return [];
      throw error;
    }
  }
}

import { createHash } from 'node:crypto';
import { isWithin, type RepairIntent } from '../../../contract/doctor';
import { LakewrightError } from '../../../contract/errors';
import type { Flow } from '../../../contract/history';
import type { Plan } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import type { Task } from '../../model/context';
import type { Patient } from '../../model/doctor';
import { readPlan, sealed } from '../plans/plan-document';
import type { Tables } from '../tables';
import { Journals, undoRefusal, type Journal } from './journal';
import { Operation } from './operation';
import { NO_DETAIL, NO_FILES, type RepairProposal } from './proposal';

/** Plans that come from a journal: finishing a repair, and undoing one. */

async function recordedPlan(patient: Patient, journal: Journal, task: Task): Promise<Plan> {
  const plan = readPlan(journal.plan);
  return {
    ...plan,
    table: { ...plan.table, address: patient.address },
    baseToken: await patient.token(task),
    digest: createHash('sha256')
      .update(JSON.stringify([journal.id, journal.steps]))
      .digest('hex'),
  };
}

const back = ({ added, removed }: Flow): Flow => ({ added: removed, removed: added });

function undoPlan(
  { effect, ...recorded }: Plan,
  { id, startedAt, steps }: Journal,
  intent: RepairIntent,
): Plan {
  const files = steps.filter(({ kind }) => kind === 'file').length;
  const deeds = [
    ...(files < steps.length ? ['takes back its commit'] : []),
    ...(files > 0 ? [`puts ${plural(files, 'file')} back as it found them`] : []),
  ];
  return sealed({
    ...recorded,
    intent,
    title: `Undo repair ${id}`,
    summary: `Undoing the repair of ${startedAt} ${deeds.join(' and ')}.`,
    effect: {
      ...effect,
      before: effect.after,
      after: effect.before,
      rows: back(effect.rows),
      files: back(effect.files),
      bytes: back(effect.bytes),
    },
    risks: [
      {
        code: 'damage-returns',
        severity: 'warning',
        message: 'Whatever the repair mended will be as it was before. Pause other writers first.',
      },
    ],
    repair: NO_DETAIL,
  });
}

export async function proposeResumption(
  tables: Tables,
  patient: Patient,
  journal: Journal,
  intent: RepairIntent,
  task: Task,
): Promise<RepairProposal> {
  const recorded = await recordedPlan(patient, journal, task);
  const accept = intent.kind === 'repair' ? intent.accept : 'lossless';
  if (journal.state === 'running' && !isWithin(journal.grade, accept)) {
    throw new LakewrightError(
      'nothing-to-change',
      `A repair graded ${journal.grade} was interrupted, and must be finished first.`,
      {
        hint: `Repair the table, accepting ${journal.grade} repairs.`,
      },
    );
  }
  const plan =
    journal.state === 'undoing'
      ? undoPlan(recorded, journal, intent)
      : sealed({ ...recorded, intent, title: `Finish the interrupted repair of ${patient.name}` });
  return {
    plan,
    files: NO_FILES,
    apply: (applying) => new Operation(tables, patient, applying).resume(journal, plan),
  };
}

export async function proposeUndo(
  tables: Tables,
  patient: Patient,
  { id }: RepairIntent & { kind: 'undo-repair' },
  task: Task,
): Promise<RepairProposal> {
  const journals = new Journals(tables.context.storage, patient.location);
  const all = await journals.list();
  const journal =
    id === undefined ? all.find(({ state }) => state !== 'undone') : await journals.find(id);
  if (!journal) {
    throw new LakewrightError('nothing-to-change', 'The table has no repair to undo.', {
      hint: 'To take back an ordinary commit, revert it.',
    });
  }
  const intent: RepairIntent = { kind: 'undo-repair', id: journal.id };
  if (journal.state === 'undoing') return proposeResumption(tables, patient, journal, intent, task);
  const recorded = await recordedPlan(patient, journal, task);
  const refusal = undoRefusal(journal, all, recorded.baseToken);
  if (refusal !== null) {
    throw new LakewrightError('unsafe-operation', `Cannot undo repair ${journal.id}: ${refusal}.`, {
      hint: `Nothing was changed. What it replaced is kept in ${journals.location(journal.id)}.`,
    });
  }
  const plan = undoPlan(recorded, journal, intent);
  return {
    plan,
    files: NO_FILES,
    apply: (applying) => new Operation(tables, patient, applying).undo(journal, plan),
  };
}

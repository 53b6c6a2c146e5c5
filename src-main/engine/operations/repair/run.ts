import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { filesMissing, LakewrightError, unsafe } from '../../../contract/errors';
import { isJsonObject, parseJson, stringifyJson, type JsonObject } from '../../codecs/json';
import type { CommitOutcome } from '../../model/commit';
import type { RepairableTable, RepairStep } from '../../model/doctor';
import { realLocation } from '../../storage/confined';
import { baseName, isInside, join, parentOf, relativeTo } from '../../storage/locations';
import type { Storage } from '../../storage/storage';
import { orUndefined } from '../../util/or-undefined';
import { UNATTENDED, type Task } from '../../util/task';
import {
  journalUndoRefusal,
  RepairJournals,
  type RepairJournal,
  type JournalStep,
} from './journal';

type FileStep = JournalStep & { kind: 'file' };
export type StepFailure = Exclude<CommitOutcome, { outcome: 'committed' }>;

const MAX_NAME = 150;

function overtaken(cause: string): StepFailure {
  return { outcome: 'conflicted', message: cause, winners: [] };
}

/** The steps that lead back, last first. */
function reversed(steps: JournalStep[]): JournalStep[] {
  return steps
    .toReversed()
    .map((step) =>
      step.kind === 'file'
        ? { ...step, before: step.after, after: step.before }
        : { ...step, request: step.undo ?? '' },
    );
}

function requestIn(text: string): JsonObject {
  const request = orUndefined(() => parseJson(text));
  return isJsonObject(request) ? request : {};
}

/** Paths that the repair's commit rewrites, such as the version hint. An undo leaves them alone. */
export function rewrittenPaths(repairable: RepairableTable, { steps }: RepairJournal): string[] {
  return steps.flatMap((step) =>
    step.kind === 'publish' ? (repairable.rewrittenBy?.(requestIn(step.request)) ?? []) : [],
  );
}

/** Why a repair cannot be undone as the table is now; null if it can. `all` are newest first. */
export async function undoRefusal(
  repairable: RepairableTable,
  journal: RepairJournal,
  all: RepairJournal[],
  token: string,
): Promise<string | null> {
  if (journal.state === 'undoing') return null;
  const refusal = journalUndoRefusal(journal, all, token);
  if (refusal !== null) return refusal;
  const { steps } = journal;
  const commit = steps.find((step) => step.kind === 'publish');
  const created = steps.flatMap((step) => (step.kind === 'file' && !step.before ? step.path : []));
  return (commit && (await repairable.undoRefusal?.(requestIn(commit.request), created))) ?? null;
}

/** Takes a repair's steps. Each first checks whether it is done, so a run can be repeated. */
export class RepairRun {
  readonly journals: RepairJournals;

  constructor(
    private readonly storage: Storage,
    private readonly repairable: RepairableTable,
  ) {
    this.journals = new RepairJournals(storage, repairable.location);
  }

  /** Copies what the steps replace, and what replaces it, into the repair's folder. */
  async prepare(id: string, steps: RepairStep[], task: Task): Promise<JournalStep[]> {
    // Only the last step on a file counts, so that each has one state before and one after.
    const last = new Map<string | RepairStep, RepairStep>();
    for (const step of await this.#withHadoopChecksums(steps)) {
      const key = step.kind === 'publish' ? step : step.location;
      last.delete(key);
      last.set(key, step);
    }
    const prepared: JournalStep[] = [];
    for (const step of last.values()) {
      task.signal.throwIfAborted();
      task.report({ label: 'Backing up', fraction: prepared.length / last.size });
      if (step.kind === 'publish') {
        const undo = step.undo && stringifyJson(step.undo);
        prepared.push({ ...step, request: stringifyJson(step.request), undo });
        continue;
      }
      const path = relativeTo(this.repairable.location, step.location);
      const location = await this.#inTable(path);
      const copy = `${prepared.length + 1}-${baseName(location).slice(-MAX_NAME)}`;
      const backup = this.journals.location(id, 'before', copy);
      const replacement = this.journals.location(id, 'after', copy);
      if (await this.storage.stat(location))
        await this.journals.put(backup, { localFile: await this.storage.localPath(location) });
      if (step.kind === 'write') await this.journals.put(replacement, step.content);
      const [before, after] = [await this.#digest(backup), await this.#digest(replacement)];
      prepared.push({ kind: 'file', path, copy, before, after });
    }
    return prepared;
  }

  /** Why the journal's steps no longer fit the table; null if they do. */
  async obstruction(journal: RepairJournal): Promise<StepFailure | null> {
    const left = this.#stepsOf(journal).slice(journal.taken);
    // A step can have changed the token just before a crash. A publish makes its own check.
    let mayHaveMoved = left.some(({ kind }) => kind === 'publish');
    const rewritten = rewrittenPaths(this.repairable, journal);
    for (const step of left) {
      if (step.kind !== 'file' || rewritten.includes(step.path)) continue;
      const current = await this.#digest(await this.#inTable(step.path));
      if (current === step.after) mayHaveMoved = true;
      else if (current !== step.before)
        return overtaken(`${step.path} has been changed by someone else.`);
    }
    if (mayHaveMoved || (await this.repairable.token(UNATTENDED)) === journal.token) return null;
    return overtaken('The table has been committed to meanwhile.');
  }

  /** Takes what is left, in the direction of the journal's state. It cannot be cancelled. */
  async advance(journal: RepairJournal, task: Task): Promise<StepFailure | null> {
    const steps = this.#stepsOf(journal);
    const rewritten = rewrittenPaths(this.repairable, journal);
    for (const [index, step] of steps.entries()) {
      if (index < journal.taken) continue;
      task.report({ label: 'Repairing', fraction: index / steps.length });
      const failure =
        step.kind === 'file'
          ? await this.#takeFile(journal, step, rewritten.includes(step.path))
          : await this.#publish(step.request);
      if (failure) return failure;
      // Finding the token can list every file that the steps write.
      const isInert = step.kind === 'file' && this.repairable.mayChangeToken?.(step.path) === false;
      if (isInert && index < steps.length - 1) continue;
      const token = await this.repairable.token(UNATTENDED);
      if (token !== journal.token)
        await this.journals.save(Object.assign(journal, { token, taken: index + 1 }));
    }
    return null;
  }

  #stepsOf({ state, steps }: RepairJournal): JournalStep[] {
    return state === 'undoing' ? reversed(steps) : steps;
  }

  async #takeFile(
    { id, state }: RepairJournal,
    step: FileStep,
    isRewritten: boolean,
  ): Promise<StepFailure | null> {
    const location = await this.#inTable(step.path);
    const current = await this.#digest(location);
    if (current === step.after) return null;
    if (isRewritten && (state === 'undoing' || current !== step.before)) return null;
    if (current !== step.before) return overtaken(`${step.path} has been changed by someone else.`);
    const [kept, wanted] = (state === 'undoing' ? ['after', 'before'] : ['before', 'after']).map(
      (side) => this.journals.location(id, side, step.copy),
    ) as [string, string];
    await this.#requireCopy(kept, step.before);
    await this.#requireCopy(wanted, step.after);
    if (step.after === null) await this.storage.delete(location);
    else {
      const localFile = await this.storage.localPath(wanted);
      await this.storage.write(
        location,
        { localFile },
        current === null ? 'create-if-absent' : 'replace',
      );
    }
    const result = await this.#digest(location);
    if (result === step.after) return null;
    if (result !== step.before) return overtaken(`${step.path} has been written by someone else.`);
    throw new LakewrightError('storage-failed', `Could not change ${location}.`, {
      path: location,
    });
  }

  async #requireCopy(location: string, digest: string | null): Promise<void> {
    if (digest === null || (await this.#digest(location)) === digest) return;
    throw filesMissing(`The repair's copy ${location} is gone or changed.`, undefined, {
      path: location,
    });
  }

  async #publish(text: string): Promise<StepFailure | null> {
    const result = await this.repairable.publish(requestIn(text));
    return result.outcome === 'committed' ? null : result;
  }

  /** Hadoop keeps `.NAME.crc` beside a local file, and refuses a file that no longer matches it. */
  async #withHadoopChecksums(steps: RepairStep[]): Promise<RepairStep[]> {
    const all: RepairStep[] = [];
    for (const step of steps) {
      if (step.kind !== 'publish') {
        const location = join(parentOf(step.location), `.${baseName(step.location)}.crc`);
        if (await this.storage.stat(location)) all.push({ kind: 'set-aside', location });
      }
      all.push(step);
    }
    return all;
  }

  async #inTable(path: string): Promise<string> {
    const root = this.repairable.location;
    const location = join(root, path);
    const isRelative = relativeTo(root, location) === path && path !== '';
    if (isRelative && isInside(await realLocation(root), await realLocation(location)))
      return location;
    throw unsafe(
      `A repair cannot change ${path}: it lies outside the table.`,
      [
        'Put that file right by other means, then run ',
        { action: 'doctor', cli: 'doctor' },
        ' again.',
      ],
      { path },
    );
  }

  async #digest(location: string): Promise<string | null> {
    if (!(await this.storage.stat(location))) return null;
    const hash = createHash('sha256');
    for await (const chunk of createReadStream(await this.storage.localPath(location)))
      hash.update(chunk as Buffer);
    return hash.digest('hex');
  }
}

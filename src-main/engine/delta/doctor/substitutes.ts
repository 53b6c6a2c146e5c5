import { plural } from '../../../contract/text';
import { fileKey, type DataFile } from '../../model/data-file';
import type { Substitution } from '../../model/doctor';
import { collectFiles, totalsOf } from '../../model/file-sets';
import { groupBy } from '../../util/collections';
import { DeltaFile } from '../data-file';
import type { Add, FileAction } from '../log/actions';
import { actionFileName } from '../log/paths';
import type { DeltaSnapshot } from '../snapshot';
import { addOf } from './lost-commit';
import type { LogSurvey } from './survey';

/** What one commit did to one partition without changing its rows. */
interface Rewrite {
  version: number;
  inputs: DeltaFile[];
  outputs: DeltaFile[];
}

const partitionOf = (file: DataFile) => JSON.stringify(file.partition());

/** The `add` of each removed file: it has the statistics that a `remove` may lack. */
async function addsFor(survey: LogSurvey, removes: FileAction[]): Promise<Map<string, Add>> {
  const adds = new Map<string, Add>();
  for (const remove of removes) {
    const add = addOf(remove);
    if (add && (add.stats || !add.deletionVector)) adds.set(survey.keyOf(add), add);
  }
  const names = new Set(removes.map(actionFileName));
  const note = (batch: Add[]) => {
    for (const add of batch) if (names.has(actionFileName(add))) adds.set(survey.keyOf(add), add);
  };
  for (const checkpoint of survey.checkpoints) {
    const state = survey.stateOf(checkpoint);
    for await (const batch of state.adds(survey.examineOptions.task, names)) note(batch);
  }
  for (const version of survey.listing.commits) note(survey.commits.get(version)?.adds ?? []);
  return adds;
}

async function rewritesOf(survey: LogSurvey, { definition }: DeltaSnapshot): Promise<Rewrite[]> {
  const commits = survey
    .commitsInOrder()
    .filter(([, { adds, removes }]) => adds.length > 0 && removes.length > 0)
    .filter(([, { adds, removes }]) =>
      [...adds, ...removes].every(({ dataChange }) => dataChange === false),
    );
  const known = await addsFor(
    survey,
    commits.flatMap(([, { removes }]) => removes),
  );
  const view = (add: Add) => new DeltaFile(survey.log, definition, add);
  return commits.flatMap(([version, { adds, removes }]) => {
    const inputs = removes.flatMap((remove) => known.get(survey.keyOf(remove)) ?? []).map(view);
    if (inputs.length < removes.length) return [];
    const isInput = new Set(inputs);
    return groupBy([...inputs, ...adds.map(view)], partitionOf)
      .map((files) => ({
        version,
        inputs: files.filter((file) => isInput.has(file)),
        outputs: files.filter((file) => !isInput.has(file)),
      }))
      .filter((rewrite) => {
        const [from, to] = [totalsOf(rewrite.inputs).rows, totalsOf(rewrite.outputs).rows];
        return rewrite.inputs.length > 0 && (from === null || to === null || from === to);
      });
  });
}

/** A partition's files, while its compactions are undone one by one. */
class Unwinding {
  constructor(
    readonly files: Map<string, DeltaFile>,
    readonly undone: Set<Rewrite>,
    private readonly rewrites: Rewrite[],
  ) {}

  copy(): Unwinding {
    return new Unwinding(new Map(this.files), new Set(this.undone), this.rewrites);
  }

  /** Swaps a file, and those written with it, for their inputs. */
  replace(file: DataFile): boolean {
    const rewrite = this.#find('outputs', file);
    return rewrite !== undefined && this.#undo(rewrite);
  }

  #undo(rewrite: Rewrite): boolean {
    this.undone.add(rewrite);
    for (const output of rewrite.outputs) {
      if (this.files.has(fileKey(output))) continue;
      // A later compaction may have consumed this output. One with deleted rows cannot be undone.
      const later = this.#find('inputs', output);
      if (!later || !this.#undo(later)) return false;
    }
    const areAllThere = rewrite.outputs.every((output) => this.files.delete(fileKey(output)));
    if (!areAllThere || rewrite.inputs.some((input) => this.files.has(fileKey(input))))
      return false;
    for (const input of rewrite.inputs) this.files.set(fileKey(input), input);
    return true;
  }

  #find(side: 'inputs' | 'outputs', file: DataFile): Rewrite | undefined {
    const key = fileKey(file);
    return this.rewrites.findLast(
      (rewrite) => !this.undone.has(rewrite) && rewrite[side].some((each) => fileKey(each) === key),
    );
  }
}

/** Replaces lost files by undoing compactions, as far back as it takes to reach intact files. */
export async function substitutes(
  survey: LogSurvey,
  snapshot: DeltaSnapshot,
  lost: DataFile[],
  isSound: (file: DataFile) => Promise<boolean>,
): Promise<Substitution[]> {
  const rewrites = await rewritesOf(survey, snapshot);
  if (rewrites.length === 0) return [];
  const partitions = new Set(lost.map(partitionOf));
  const affected = await collectFiles(snapshot.files(survey.examineOptions.task), (file) =>
    partitions.has(partitionOf(file)),
  );
  const found: Substitution[] = [];
  for (const files of groupBy(affected, partitionOf)) {
    const live = new Map(files.map((file) => [fileKey(file), DeltaFile.of(file)]));
    const sound = new Set<string>(live.keys());
    let unwinding = new Unwinding(new Map(live), new Set(), rewrites);
    const firstUnsound = async ({ files: now }: Unwinding) => {
      for (const [key, file] of now) {
        if (!sound.has(key) && !(await isSound(file))) return file;
        sound.add(key);
      }
      return undefined;
    };
    for (const file of lost) {
      if (!unwinding.files.has(fileKey(file))) continue;
      const attempt = unwinding.copy();
      let next: DataFile | undefined = file;
      while (next && attempt.replace(next)) next = await firstUnsound(attempt);
      if (!next) unwinding = attempt;
    }
    const add = [...unwinding.files].flatMap(([key, file]) => (live.has(key) ? [] : file));
    const remove = [...live].flatMap(([key, file]) => (unwinding.files.has(key) ? [] : file));
    if (remove.length === 0) continue;
    const versions = [...unwinding.undone]
      .map(({ version }) => version)
      .sort((left, right) => left - right);
    found.push({
      lost: lost.filter((file) => remove.some((each) => fileKey(each) === fileKey(file))),
      add,
      remove,
      summary: `Take back the compaction in version ${versions.join(' and ')}: its rows are all in ${plural(add.length, 'older file')} that storage still has.`,
    });
  }
  return found;
}

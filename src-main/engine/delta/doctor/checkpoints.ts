import type { FindingCode } from '../../../contract/doctor';
import { count, plural } from '../../../contract/text';
import type { Original, Fix } from '../../model/doctor';
import { recovery } from '../../model/findings';
import { baseName, parentOf, relativeTo } from '../../storage/locations';
import type { Task } from '../../util/task';
import { mistypedColumns } from '../invariants/checkpoints';
import { Checkpoint } from '../log/checkpoint';
import { FEW_FILES } from '../log/checkpoint-adds';
import { namesThatDiffer } from '../log/checkpoint-paths';
import { shortfall } from '../log/completeness';
import { caughtDamage, LogDamage } from '../log/damage';
import type { CheckpointFiles } from '../log/listing';
import { LogState } from '../log/state';
import { partNames, pointedFiles, type Pointer } from './pointer';
import { sentence, type LogSurvey } from './survey';

const CHECKPOINTS_TO_READ = 10;
const PART = /^(\d{20})\.checkpoint\.\d{10}\.0{5}(\d{5})\.parquet$/;

export interface BrokenCheckpoint {
  files: CheckpointFiles;
  code: FindingCode;
  /** The file at fault. */
  location: string;
  evidence: string;
  /** Set if originals of its files were found. The survey then counts the checkpoint as valid. */
  recovery?: Fix;
  /** Set if the checkpoint is readable but lacks some files. */
  short?: { checkpoint: Checkpoint; expected: number | undefined };
}

/** Every checkpoint that the listing or `_last_checkpoint` mentions, newest first. */
function candidates(survey: LogSurvey, pointer: Pointer | null): CheckpointFiles[] {
  const partSets = [...survey.listing.names].flatMap((name) => {
    const [, version, parts] = PART.exec(name)?.map(Number) ?? [];
    return version === undefined || !parts ? [] : [`${version}/${parts}`];
  });
  const all = [
    ...survey.listing.checkpoints,
    ...[...new Set(partSets)].map((key) => {
      const [version = 0, parts = 0] = key.split('/').map(Number);
      return { version, names: partNames(version, parts) };
    }),
    ...(pointer ? [pointedFiles(pointer, survey)] : []),
  ];
  return [...new Map(all.map((files) => [files.names.join(), files])).values()].sort(
    (left, right) => right.version - left.version,
  );
}

/** Reads every row, since a footer can be whole where a page is not. */
async function load(survey: LogSurvey, files: CheckpointFiles): Promise<Checkpoint | LogDamage> {
  const { task } = survey.examineOptions;
  try {
    const checkpoint = await Checkpoint.load(survey.log, files, task);
    await checkpoint.counts(task);
    await checkpoint.stored?.sums(task);
    await checkpoint.lackedFields(task);
    // Fields that are there with the right type always parse, so only others take a pass over them.
    const isMistyped = checkpoint.columns && mistypedColumns(checkpoint.columns).length > 0;
    for (const batches of [
      checkpoint.removes(task),
      ...(isMistyped ? [checkpoint.adds(task)] : []),
    ])
      while (!(await batches.next()).done) task.signal.throwIfAborted();
    return checkpoint;
  } catch (error) {
    return caughtDamage(error);
  }
}

function describe(survey: LogSurvey, files: CheckpointFiles, damage: LogDamage): BrokenCheckpoint {
  const location = damage.data.path ?? survey.log.folder;
  const isSidecar = parentOf(location) !== survey.log.folder;
  const isAbsent = !isSidecar && !survey.listing.names.has(baseName(location));
  const cause = damage.message.slice(
    damage.message.indexOf(`${location}): `) + location.length + 3,
  );
  return {
    files,
    code: isSidecar ? 'sidecar-damaged' : isAbsent ? 'checkpoint-incomplete' : 'checkpoint-corrupt',
    location,
    evidence: isAbsent
      ? 'Storage has no such file.'
      : sentence(cause.replaceAll(location, baseName(location)).replace(/\.$/, '')),
  };
}

/** Tries originals for one file after another, until the checkpoint reads. */
async function recover(
  survey: LogSurvey,
  files: CheckpointFiles,
  first: string,
  isWhole: (checkpoint: Checkpoint) => Promise<boolean>,
): Promise<{ checkpoint: Checkpoint; fix: Fix } | null> {
  const found = new Map<string, Original>();
  let outcome = undefined as Checkpoint | LogDamage | undefined;
  for (let location = first; !found.has(location);) {
    const target = location;
    const original = await survey.examineOptions.originals.find(target, async (candidate) => {
      survey.overlay.put(target, await candidate.read());
      outcome = await load(survey, files);
      if (outcome instanceof LogDamage) return outcome.data.path !== target;
      const id = outcome.actions.metadata?.id;
      const ids = [...survey.commits.values()].flatMap(({ metadata }) => metadata?.id ?? []);
      return (ids.length === 0 || ids.includes(id ?? '')) && isWhole(outcome);
    });
    if (!original) {
      survey.overlay.reset(target);
      break;
    }
    found.set(target, original);
    if (outcome instanceof Checkpoint) {
      const fixes = [...found].map(([each, source]) => recovery(each, source));
      const steps = async () =>
        (await Promise.all(fixes.map(async (fix) => (await fix.steps?.()) ?? []))).flat();
      const summary = fixes.map((fix) => fix.summary).join(' ');
      return { checkpoint: outcome, fix: { grade: 'lossless', summary, steps } };
    }
    location = outcome?.data.path ?? target;
  }
  for (const location of found.keys()) survey.overlay.reset(location);
  return null;
}

/** The names of the files that a large checkpoint may lack of a state's. Undefined for all. */
async function namesToCompare(state: LogState, { stored }: Checkpoint, task: Task) {
  if (!stored || stored.count <= FEW_FILES) return undefined;
  const older = state.checkpoint?.stored;
  const differing = older ? await namesThatDiffer(older, stored, task) : [];
  return differing && new Set([...differing, ...state.tailNames()]);
}

/** Files that the commits before a checkpoint leave live, and that it neither lists nor removes. */
export async function unlistedFiles(
  survey: LogSurvey,
  checkpoint: Checkpoint,
  older: Checkpoint | null,
) {
  const { examineOptions, log } = survey;
  const isSound = (version: number) => {
    const actions = survey.commits.get(version);
    return actions !== undefined && shortfall(actions, version) === null;
  };
  let start = checkpoint.version + 1;
  while (start > (older?.version ?? -1) + 1 && isSound(start - 1)) start--;
  const replayed = new LogState(
    log.root,
    checkpoint.version,
    older?.version === start - 1 ? older : null,
  );
  for (let version = start; version <= checkpoint.version; version++) {
    const actions = survey.commits.get(version);
    if (actions) replayed.apply(actions);
  }
  const names = await namesToCompare(replayed, checkpoint, examineOptions.task);
  const unlisted = new Map(
    (await survey.liveAdds(replayed, names)).map((add) => [survey.keyOf(add), add]),
  );
  const own = survey.stateOf(checkpoint);
  for (const batches of [
    own.adds(examineOptions.task, names),
    own.tombstones(examineOptions.task),
  ]) {
    if (unlisted.size === 0) break;
    for await (const batch of batches)
      for (const action of batch) unlisted.delete(survey.keyOf(action));
  }
  return [...unlisted.values()];
}

/** Checks a readable checkpoint for missing files, against commits, pointer and checksum. */
async function shortness(
  survey: LogSurvey,
  checkpoint: Checkpoint,
  older: Checkpoint | null,
  pointer: Pointer | null,
): Promise<{ evidence: string; expected: number | undefined } | null> {
  const { version } = checkpoint;
  const { files } = await checkpoint.counts(survey.examineOptions.task);
  const checksum = await survey.checksum(version);
  const stated = [
    pointer?.version === version ? pointer.numOfAddFiles : undefined,
    checksum?.numFiles,
  ].filter((number) => typeof number === 'number');
  const [expected] = stated;
  const unlisted = await unlistedFiles(survey, checkpoint, older);
  const [first] = unlisted;
  // `_last_checkpoint` may have copied its count from the incomplete checkpoint, so it cannot
  // overrule the commits by itself.
  const isOverruled =
    checksum?.numFiles === files ||
    // The checkpoint's count is confirmed and the file is gone, so a commit lost its `remove` and
    // the file was then vacuumed.
    (first &&
      stated.includes(files) &&
      !(await survey.context.storage.stat(survey.locationOf(first))));
  if (first && !isOverruled) {
    const name = relativeTo(survey.log.root, survey.locationOf(first));
    const evidence = `It lacks ${plural(unlisted.length, 'data file')} that the commits before it add, such as ${name}.`;
    return { evidence, expected };
  }
  const isReplayable = survey.tail(older, version) !== null;
  if (isReplayable || expected === undefined || stated.includes(files) || expected < files)
    return null;
  return {
    evidence: `It lists ${plural(files, 'data file')}, and was written with ${count(expected)}.`,
    expected,
  };
}

/** Adds the valid checkpoints to the survey, and returns the broken ones, newest first. */
export async function surveyCheckpoints(
  survey: LogSurvey,
  pointer: Pointer | null,
): Promise<{ broken: BrokenCheckpoint[]; unread: number }> {
  const all = candidates(survey, pointer);
  const loaded: { files: CheckpointFiles; outcome: Checkpoint | LogDamage }[] = [];
  for (const files of all) {
    const hasSound = loaded.some(({ outcome }) => outcome instanceof Checkpoint);
    if (!survey.examineOptions.deep && hasSound && loaded.length >= CHECKPOINTS_TO_READ) break;
    loaded.push({ files, outcome: await load(survey, files) });
  }
  const broken: BrokenCheckpoint[] = [];
  // Oldest first, since each is judged by the sound one before it.
  for (const [index, { files, outcome }] of [...loaded.entries()].reverse()) {
    const older = survey.checkpointBefore(files.version);
    const isCrossChecked = survey.examineOptions.deep || index < 2;
    const judge = (checkpoint: Checkpoint) => shortness(survey, checkpoint, older, pointer);
    let fault: BrokenCheckpoint;
    if (outcome instanceof LogDamage) fault = describe(survey, files, outcome);
    else {
      const short = isCrossChecked ? await judge(outcome) : null;
      if (!short) {
        survey.checkpoints.unshift(outcome);
        continue;
      }
      const location = outcome.locations[0] ?? '';
      fault = {
        files,
        code: 'checkpoint-short',
        location,
        evidence: short.evidence,
        short: { checkpoint: outcome, expected: short.expected },
      };
    }
    const recovered = await recover(
      survey,
      files,
      fault.location,
      async (copy) => !(await judge(copy)),
    );
    if (recovered) survey.checkpoints.unshift(recovered.checkpoint);
    survey.latest = Math.max(survey.latest, recovered?.checkpoint.version ?? -1);
    broken.unshift({ ...fault, recovery: recovered?.fix });
  }
  return { broken, unread: all.length - loaded.length };
}

import { note, type Risk, warning } from '../../../contract/plans';
import { stringifyJson, type JsonObject } from '../../codecs/json';
import type { Original, Fix, Problem, RepairStep } from '../../model/doctor';
import { recovery } from '../../model/findings';
import { orUndefined } from '../../util/or-undefined';
import { DeltaFile } from '../data-file';
import { tryDefinition } from '../definition';
import { ROW_TRACKING_DOMAIN } from '../domains';
import { parseActions, type Actions, type FileAction } from '../log/actions';
import { checksumName } from '../log/checksum';
import { shortfall } from '../log/completeness';
import { versionRange } from '../log/listing';
import { inCommitTimestamp, tipOf, type LogTip } from '../tip';
import { buildCommit } from '../write/commit';
import { addAgain, assignRowIds, removeOf, withoutNulls } from '../write/file-actions';
import { guessedMetadata, guessedProtocol } from './first-commit';
import { inferHistories } from './inferred-commit';
import { type LostCommit, type Reconstruction } from './lost-commit';
import { partialCommitOf, type PartialCommit } from './partial-commit';
import { checksumActions, findStateRecord, statedCommit } from './stated-commit';
import { readIfPresent, type BrokenCommit, type LogSurvey } from './survey';

const IN_FLIGHT = warning(
  'commit-in-flight',
  'This is the newest commit. A writer that is still writing it would overwrite the repair: make sure that its job has ended.',
);
const REWRITTEN = note(
  'commit-rewritten',
  'A commit is written under a number that has been used. Restart engines that have the table cached. Unless commits record their own time, time travel by timestamp sees it and later ones as made now.',
);

/** Finds a complete backup that matches the partial commit, the files or an adjacent commit. */
async function findOriginal(
  survey: LogSurvey,
  { version, bytes }: BrokenCommit,
): Promise<{ original: Original; actions: Actions; isProven: boolean } | null> {
  const { originals } = survey.examineOptions;
  const [opening = ''] = new TextDecoder().decode(bytes ?? undefined).split(/[\0\ufffd\n]/);
  const continues = (copy: Uint8Array) =>
    opening.length > 40 && new TextDecoder().decode(copy).startsWith(opening);
  const hasTwinNeighbour = async () => {
    const neighbour = survey.listing.commits.findLast((each) => !survey.broken.has(each));
    const location = survey.log.commitPath(neighbour ?? version);
    const own = neighbour === undefined ? null : await readIfPresent(survey.context, location);
    return (
      !own ||
      (await originals.find(
        location,
        async (copy) => Buffer.compare(await copy.read(), own) === 0,
      )) !== null
    );
  };
  const isOurs = async ({ adds, removes }: Actions) => {
    const [file] = [...adds, ...removes];
    const isHere = file && (await survey.context.storage.stat(survey.locationOf(file)));
    return Boolean(isHere) || hasTwinNeighbour();
  };
  const original = await originals.find(survey.log.commitPath(version), async (candidate) => {
    const copy = await candidate.read();
    const actions = orUndefined(() => parseActions(copy));
    if (!actions || shortfall(actions, version) !== null) return false;
    if (bytes && Buffer.compare(copy, bytes) === 0) return false;
    return continues(copy) || isOurs(actions);
  });
  if (!original) return null;
  const copy = await original.read();
  return { original, actions: parseActions(copy), isProven: !original.isDraft || continues(copy) };
}

/** Adds the protocol and metadata that the commit must have had. False if they are unknown. */
async function restoreDefinition(
  survey: LogSurvey,
  version: number,
  partial: PartialCommit,
  before: Pick<Actions, 'protocol' | 'metadata'>,
  risks: Risk[],
): Promise<boolean> {
  const { actions, others } = partial;
  const checksum = await survey.checksumOf(version, actions);
  const stated = checksum && checksumActions(checksum);
  const later = survey.commitsInOrder().flatMap(([each, found]) => (each > version ? found : []));
  let metadata =
    actions.metadata ??
    stated?.metadata ??
    before.metadata ??
    later.find((found) => found.metadata)?.metadata;
  if (!metadata) {
    metadata = (await guessedMetadata(survey)) ?? undefined;
    risks.push(
      warning(
        'schema-guessed',
        'The schema is taken from the data files. The table gets a new id; partition columns become strings; properties, constraints and comments are lost.',
      ),
    );
  }
  if (!metadata?.schemaString) return false;
  const protocol =
    actions.protocol ?? stated?.protocol ?? before.protocol ?? guessedProtocol(survey, metadata);
  const differs = (left: unknown, right: unknown) => stringifyJson(left) !== stringifyJson(right);
  if (!actions.protocol && differs(protocol, before.protocol))
    others.push({ protocol: withoutNulls(protocol) as JsonObject });
  if (!actions.metadata && differs(metadata, before.metadata))
    others.push({ metaData: withoutNulls(metadata) as JsonObject });
  Object.assign(actions, { protocol, metadata });
  return true;
}

/** The state before the lost commit, with the protocol and metadata that the commit left. */
function tipBefore({ before, definition }: LostCommit): LogTip {
  return tipOf({ state: before, definition, timestamp: () => Promise.resolve(null) });
}

/** Its own in-commit timestamp, or else one that lies between its neighbours'. */
function timeOf({ survey, version, partial }: LostCommit): number {
  const timeAt = (each: number) => inCommitTimestamp(survey.commits.get(each));
  const next = timeAt(version + 1) ?? Math.floor(survey.context.now());
  return inCommitTimestamp(partial.actions) ?? (timeAt(version - 1) ?? next - 2) + 1;
}

/** Assigns row ids only at the head of the log, where no later commit has taken them. */
function withRowIds(lost: LostCommit, built: Reconstruction): Reconstruction | null {
  if (!lost.definition.supports('rowTracking') || built.adopted.length === 0) return built;
  if (lost.version < lost.survey.latest) return null;
  const fresh = built.adds.map((add) =>
    add.deletionVector ? add : { ...add, baseRowId: undefined },
  );
  const { adds, domains } = assignRowIds(tipBefore(lost), fresh, built.removes);
  const others = built.others.filter(
    (action) => !stringifyJson(action).includes(ROW_TRACKING_DOMAIN + '"'),
  );
  return {
    ...built,
    adds,
    others: [...others, ...domains.map((domainMetadata) => ({ domainMetadata }))],
  };
}

async function toFix(lost: LostCommit, built: Reconstruction, risks: Risk[]): Promise<Fix> {
  const { survey, version, definition, live } = lost;
  const { grade, summary, adopted, losses } = built;
  const view = (action: FileAction) =>
    new DeltaFile(survey.log, definition, { ...action, size: action.size ?? 0 });
  const tip = tipBefore(lost);
  const dataChange = !built.keepsRows;
  const { content } = await buildCommit(
    survey.context,
    { base: tip, tip },
    {
      operation: 'REPAIR',
      parameters: { rebuilt: grade },
      metrics: {},
      definition,
      adds: built.adds.map((add) => ({ ...addAgain(view(add)), dataChange })),
      removes: built.removes.map((remove) => ({ ...removeOf(view(remove)), dataChange })),
      changeData: built.changeData,
      domains: [],
      isRepair: true,
      rebuilt: { inCommitTimestamp: timeOf(lost), otherActions: built.others },
    },
  );
  survey.commits.set(version, parseActions(content));
  // Spark trusts a checksum without replaying the log, so checksums are removed when a commit is
  // inferred.
  const checksums = versionRange(version, grade === 'lossless' ? version : survey.latest).map(
    checksumName,
  );
  const steps: RepairStep[] = [
    ...survey.settingAside(checksums),
    { kind: 'write', location: survey.log.commitPath(version), content },
  ];
  const removedLater = [...survey.commits].flatMap(([each, { removes }]) =>
    each > version ? removes : [],
  );
  const notNew = new Set([...live, ...removedLater].map(survey.keyOf));
  const lasting = built.adds.filter((add) => !notNew.has(survey.keyOf(add)));
  const mayBeInFlight = version === survey.latest && grade !== 'lossless';
  return {
    grade,
    summary,
    adopted,
    losses,
    risks: [...risks, ...built.risks, ...(mayBeInFlight ? [IN_FLIGHT] : []), REWRITTEN],
    files: { added: lasting.map(view), removed: built.removes.map(view) },
    // Checksums are removed last, since they are the evidence for the commit until it has been
    // written.
    steps: () => Promise.resolve(steps.toReversed()),
  };
}

/** Finds the best fix for a commit, and records the repaired commit in the survey. */
export async function repairCommit(
  survey: LogSurvey,
  broken: BrokenCommit,
  mayInfer: boolean,
): Promise<Pick<Problem, 'fix' | 'choice'>> {
  const { version } = broken;
  const found = await findOriginal(survey, broken);
  if (found) {
    survey.commits.set(version, found.actions);
    const fix = recovery(survey.log.commitPath(version), found.original);
    const doubt = warning(
      'draft-commit',
      'A temporary file can also be that of a writer that lost the race for this version.',
    );
    return { fix: found.isProven ? fix : { ...fix, grade: 'inferred', risks: [doubt] } };
  }
  const before = survey.stateAt(version - 1);
  if (!before) return { fix: null };
  const partial = partialCommitOf(broken.bytes);
  const stateRecord = await findStateRecord(survey, version, partial.actions);
  const risks: Risk[] = [];
  if (
    !stateRecord &&
    !(mayInfer && (await restoreDefinition(survey, version, partial, before, risks)))
  )
    return { fix: null };
  const { protocol, metadata } = stateRecord?.state ?? partial.actions;
  const definition = tryDefinition(protocol, metadata);
  if (!definition || definition.writeRefusal()) return { fix: null };
  const lost = {
    survey,
    version,
    partial,
    before,
    live: await survey.liveAdds(before),
    definition,
  };
  if (stateRecord) return { fix: await toFix(lost, await statedCommit(lost, stateRecord), risks) };
  const { timeline, histories: all } = await inferHistories(lost);
  const histories = all.flatMap((history) => {
    const built = withRowIds(lost, history.built);
    return built ? { ...history, built } : [];
  });
  // A history that cannot be written is still a rival to those that can.
  if (histories.length < all.length) return { fix: null };
  const { choose } = survey.examineOptions;
  const chosen = histories.find(({ name }) => histories.length === 1 || choose.includes(name));
  const fix = chosen ? await toFix(lost, chosen.built, risks) : null;
  for (const location of chosen?.dismissed ?? []) survey.dismissed.add(location);
  if (histories.length === 1) return { fix };
  const described = histories.map(({ name, title, evidence, traces, built: { grade } }) => ({
    name,
    title,
    grade,
    evidence,
    traces,
  }));
  return { fix, choice: { timeline, histories: described } };
}

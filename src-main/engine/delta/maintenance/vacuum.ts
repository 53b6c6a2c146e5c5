import { warning } from '../../../contract/plans';
import type { VersionAfterCleanup, Ownership, CleanupAnalysis } from '../../model/maintenance';
import { parentOf, relativeTo } from '../../storage/locations';
import { mapBounded } from '../../util/concurrency';
import type { Task } from '../../util/task';
import { vectorDeletes } from '../deletion-vectors';
import type { Actions, FileAction } from '../log/actions';
import type { DeltaLog } from '../log/log';
import { actionKey, resolvePath } from '../log/paths';
import type { DeltaSnapshot } from '../snapshot';
import { Versions } from '../versions';

const COMMITS_AT_ONCE = 64;

/** The data file, and its vector's file if it has one. */
function locationsOf({ root, context }: DeltaLog, { path, deletionVector }: FileAction): string[] {
  const file = resolvePath(root, path);
  const vector = deletionVector && vectorDeletes(context.storage, root, file, deletionVector);
  return vector?.location ? [file, vector.location] : [file];
}

async function* commitsUpTo(
  { log, listing }: Versions,
  last: number,
  task: Task,
): AsyncGenerator<[version: number, actions: Actions]> {
  const wanted = listing.commits.filter((version) => version <= last);
  for (let start = 0; start < wanted.length; start += COMMITS_AT_ONCE) {
    task.signal.throwIfAborted();
    task.report({ label: 'Reading the log', fraction: start / wanted.length });
    yield* await mapBounded(
      wanted.slice(start, start + COMMITS_AT_ONCE),
      async (version): Promise<[number, Actions]> => [version, await log.commit(version, listing)],
    );
  }
}

/**
 * Live files, and those removed since the cut-off. Every commit that is left is read, since a
 * checkpoint keeps tombstones only for the table's own retention, and the user may ask for more.
 * `named` gathers every file that the log names, needed or not.
 */
export async function neededFiles(
  base: DeltaSnapshot,
  cutoff: number,
  task: Task,
  named?: Set<string>,
): Promise<Set<string>> {
  const { log, state } = base;
  const versions = await Versions.list(log);
  const needed = new Set<string>();
  const keep = (action: FileAction) => {
    for (const location of locationsOf(log, action)) needed.add(location);
  };
  const name = (action: FileAction) => {
    if (named) for (const location of locationsOf(log, action)) named.add(location);
  };
  const isRecent = ({ deletionTimestamp: time }: FileAction) => !(Number(time ?? 0) < cutoff);
  for await (const batch of state.adds(task)) batch.forEach(keep);
  for await (const batch of state.tombstones(task)) {
    batch.filter(isRecent).forEach(keep);
    batch.forEach(name);
  }
  const times = await versions.times(task);
  for await (const [version, actions] of commitsUpTo(versions, state.version, task)) {
    // A job may timestamp its tombstones and write its change data long before it commits, or give
    // no timestamps.
    const isRetained = ((await times.of(version)) ?? Infinity) >= cutoff;
    actions.removes.filter((remove) => isRetained || isRecent(remove)).forEach(keep);
    if (isRetained) for (const path of actions.changeFiles) keep({ path });
    [...actions.adds, ...actions.removes].forEach(name);
    for (const path of actions.changeFiles) name({ path });
  }
  return needed;
}

/** How one version's files differ from those of the version before it. */
interface Step {
  version: number;
  /** True if the version follows a gap in the log. `adds` then holds all of its files. */
  isStart: boolean;
  adds: [key: string, locations: string[]][];
  removes: string[];
}

async function stepsOf(versions: Versions, last: number, task: Task): Promise<Step[]> {
  const { log, listing } = versions;
  const describe = (add: FileAction): Step['adds'][0] => [
    actionKey(log.root, add),
    locationsOf(log, add),
  ];
  const starts = new Set([0, ...listing.checkpoints.map(({ version }) => version)]);
  const steps: Step[] = [];
  for await (const [version, { adds, removes }] of commitsUpTo(versions, last, task)) {
    if (steps.at(-1)?.version === version - 1) {
      const keys = removes.map((remove) => actionKey(log.root, remove));
      steps.push({ version, isStart: false, adds: adds.map(describe), removes: keys });
    } else if (starts.has(version)) {
      const all: Step['adds'] = [];
      for await (const batch of (await log.state(listing, version, task)).adds(task))
        all.push(...batch.map(describe));
      steps.push({ version, isStart: true, adds: all, removes: [] });
    }
  }
  return steps;
}

async function versionFates(
  base: DeltaSnapshot,
  [toDelete, missingAmong]: Parameters<CleanupAnalysis['fates']>,
  task: Task,
): Promise<VersionAfterCleanup[]> {
  const versions = await Versions.list(base.log);
  const times = await versions.times(task);
  const steps = await stepsOf(versions, base.state.version, task);
  const named = new Set(steps.flatMap(({ adds }) => adds.flatMap(([, locations]) => locations)));
  const missing = await missingAmong([...named]);
  const [gone, lost] = [new Set<string>(), new Set<string>()];
  const fates: VersionAfterCleanup[] = [];
  for (const { version, isStart, adds, removes } of steps) {
    for (const [keys, files] of [
      [gone, missing],
      [lost, toDelete],
    ] as const) {
      if (isStart) keys.clear();
      for (const key of removes) keys.delete(key);
      for (const [key, locations] of adds)
        if (locations.some((location) => files.has(location))) keys.add(key);
    }
    fates.push({
      version: String(version),
      timestamp: await times.of(version),
      fate: gone.size > 0 ? 'gone' : lost.size > 0 ? 'lost' : 'kept',
    });
  }
  return fates;
}

async function ownershipOf(
  { log, definition }: DeltaSnapshot,
  named: Set<string>,
): Promise<Ownership> {
  const first = await log.context.storage.stat(log.commitPath(0));
  const operation = first && (await log.commit(0)).commitInfo?.operation;
  const hasPrefixes =
    definition.mappingMode !== 'none' || definition.isOn('delta.randomizeFilePrefixes');
  const prefixLength = Number(definition.property('delta.randomPrefixLength') ?? 2);
  const isPrefix = (part: string) =>
    hasPrefixes && part.length === prefixLength && /^[a-z\d]+$/i.test(part);
  return {
    named,
    createdAt: [first?.modified ?? 0, Number(definition.metadata.createdTime)].filter(
      (time) => time > 0,
    ),
    mayHaveAdopted: !first || (typeof operation === 'string' && operation.startsWith('CONVERT')),
    writesIn: (location) =>
      relativeTo(log.root, parentOf(location))
        // Spark's dataFilesToSubdir setting puts everything beneath data/.
        .replace(/^data(?:\/|$)/, '')
        .split('/')
        .every((part) => /^$|=|^_change_data$|^_delta_index$/.test(part) || isPrefix(part)),
  };
}

export async function analyseVacuum(
  base: DeltaSnapshot,
  cutoff: number,
  task: Task,
): Promise<CleanupAnalysis> {
  const feed = warning(
    'change-feed-cut',
    'The change feed will no longer be readable from before the cut-off.',
  );
  const named = new Set<string>();
  return {
    needed: await neededFiles(base, cutoff, task, named),
    ownership: await ownershipOf(base, named),
    items: [],
    risks: base.definition.uses('changeDataFeed') ? [feed] : [],
    fates: (...given) => versionFates(base, given, task),
  };
}

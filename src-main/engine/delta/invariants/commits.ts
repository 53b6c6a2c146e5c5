import type { Grade } from '../../../contract/doctor';
import { stringifyJson } from '../../codecs/json';
import { groupsByKey } from '../../util/collections';
import type { DeltaDefinition } from '../definition';
import { mistypedFields, mistypedInfo } from '../log/action-fields';
import type { Actions, FileAction } from '../log/actions';
import { escapedPath } from '../log/paths';
import { inCommitTimestamp } from '../tip';
import { STREAM_MARKERS } from './checkpoints';
import { FILE_INVARIANTS, invalidFields } from './files';
import {
  both,
  breachesOf,
  CANNOT_WRITE,
  deltaRs,
  everyEngine,
  spark,
  type Invariant,
} from './invariant';
import { protocolFaults } from './protocol';

/** A commit that readers replay to reach the current version. */
export interface ReplayedCommit {
  actions: Actions;
  /** The definition that it leaves. */
  definition: DeltaDefinition;
  isNewest: boolean;
  /** The in-commit timestamp of the commit before it. */
  previousTime?: number;
  keyOf: (action: FileAction) => string;
  /** Whether a later commit adds or removes the same logical file. */
  isReplaced: (action: FileAction) => boolean;
  /** How the `add` that was live before the commit spells the same file's path. */
  earlierPath: (action: FileAction) => string | undefined;
  /** For a file that was never added: the path of a live one of its size and partition. */
  lookalike: (remove: FileAction) => string | undefined;
  /** Whether a later commit has a protocol action. */
  isProtocolReplaced: boolean;
}

/** The repair is always a new commit with a checkpoint, after which nobody replays the old one. */
export interface CommitInvariant extends Invariant<ReplayedCommit> {
  repair?: { grade: Grade; summary: string };
}

const CHECKPOINT = 'Write a checkpoint, so that readers no longer replay the commit';
const isAbsolute = (path: string) => /^(?:\/|[a-z][\w+.-]*:)/i.test(path);

/** The groups of actions that share a key and differ otherwise. */
function rivals<T>(actions: T[], keyOf: (action: T) => string, gist: (action: T) => unknown): T[] {
  if (actions.length < 2) return [];
  return [...groupsByKey(actions, keyOf).values()].flatMap((group) =>
    group.length > 1 && new Set(group.map((one) => stringifyJson(gist(one)))).size > 1
      ? group.slice(0, 1)
      : [],
  );
}

function contradictions({ actions, keyOf, isReplaced }: ReplayedCommit): string[] {
  const adds = actions.adds.filter((add) => !isReplaced(add));
  const removed = new Set(actions.removes.map(keyOf));
  return [
    ...adds
      .filter((add) => removed.size > 0 && removed.has(keyOf(add)))
      .map(({ path }) => `It both adds and removes ${path}.`),
    ...rivals(adds, keyOf, ({ path, size, partitionValues }) => [path, size, partitionValues]).map(
      ({ path }) => `It adds ${path} twice, in different ways.`,
    ),
    ...rivals(
      actions.transactions,
      ({ appId }) => appId,
      ({ version }) => version,
    ).map(({ appId }) => `It has two versions for the application ${appId}.`),
    ...rivals(
      actions.domains,
      ({ domain }) => domain,
      (domain) => domain,
    ).map(({ domain }) => `It has two configurations for the domain ${domain}.`),
    ...(actions.contested ?? []).map((kind) => `It has two ${kind} actions that differ.`),
  ];
}

function unparsedActions(commit: ReplayedCommit): (string | false)[] {
  const { actions, definition, isReplaced, isProtocolReplaced } = commit;
  const replayed = FILE_INVARIANTS.filter(({ breaksReplay }) => breaksReplay);
  return [
    ...(actions.protocol && isProtocolReplaced ? protocolFaults(actions.protocol) : []),
    ...actions.adds
      .filter(isReplaced)
      .flatMap((add) =>
        replayed.flatMap((invariant) => breachesOf(invariant, { definition, add })),
      ),
    actions.hasMistypedInfo === true && 'Its commitInfo is not an object.',
    ...mistypedInfo(actions.commitInfo).map((name) => `Its commitInfo has no valid ${name}.`),
    ...[...actions.transactions, actions.metadata ?? {}]
      .flatMap(mistypedFields)
      .map((name) => `Its ${name} is not a number.`),
    ...actions.transactions.map(
      ({ appId, version }) =>
        typeof version === 'string' &&
        /^\d+$/.test(version) &&
        `The version of the application ${appId} is text.`,
    ),
    ...actions.domains.map(
      ({ domain, configuration, removed }) =>
        (typeof configuration !== 'string' || typeof removed !== 'boolean') &&
        `Its action for the domain ${domain} lacks configuration or removed.`,
    ),
    ...actions.removes.flatMap((remove) => [
      ...invalidFields(remove, 'remove').map(
        (name) => `Its remove of ${remove.path} has no valid ${name}.`,
      ),
      escapedPath(remove.path) !== remove.path && `It removes ${remove.path}, which is not a URI.`,
    ]),
  ];
}

export const COMMIT_INVARIANTS: CommitInvariant[] = [
  {
    code: 'actions-contradict',
    title: 'contradicts itself',
    source: '§Delta Log Entries; Spark InMemoryLogReplay; kernel log_replay',
    affects: [spark('Takes the last of the actions.'), deltaRs('Takes the first of the actions.')],
    breaches: contradictions,
    repair: {
      grade: 'inferred',
      summary: `${CHECKPOINT}. Added files stay, and otherwise the last action counts.`,
    },
  },
  {
    code: 'path-invalid',
    title: 'spells a path unlike the entry that it replaces',
    source: '§Action Reconciliation; Spark InMemoryLogReplay; kernel log_replay',
    affects: [both('Take the spellings for two files, so the old entry stays in the table.')],
    breaches: ({ actions, earlierPath }) =>
      [...actions.removes, ...actions.adds].map((action) => {
        const earlier = earlierPath(action) ?? action.path;
        // Spark gives absolute paths one form before it compares them.
        const isSame = earlier === action.path || (isAbsolute(earlier) && isAbsolute(action.path));
        return !isSame && `It has ${action.path} for the file that was added as ${earlier}.`;
      }),
    repair: { grade: 'inferred', summary: `${CHECKPOINT}. Both spellings count as one file.` },
  },
  {
    code: 'path-invalid',
    title: 'removes a file that was never added, and leaves one like it',
    source: '§Action Reconciliation',
    affects: [everyEngine('Read rows that the commit was to delete or replace.')],
    hint: 'Restore the version before this commit, and make its change and the later ones again.',
    breaches: ({ actions, lookalike }) =>
      actions.removes.map((remove) => {
        const path = lookalike(remove);
        return (
          path !== undefined &&
          `It removes ${remove.path}, and ${path} has the same size and partition.`
        );
      }),
  },
  {
    code: 'action-invalid',
    title: 'has actions that other engines cannot parse',
    source: '§Actions; kernel actions, log_segment::protocol_metadata_replay',
    affects: [
      both('May fail while replaying the log, although the actions add nothing to the table now.'),
    ],
    breaches: unparsedActions,
    repair: { grade: 'lossless', summary: `${CHECKPOINT}.` },
  },
  { ...STREAM_MARKERS, breaches: ({ actions }) => STREAM_MARKERS.breaches(actions.transactions) },
  {
    code: 'commit-time-invalid',
    title: 'has no in-commit timestamp',
    source:
      '§Writer Requirements for In-Commit Timestamps; Spark CommitInfo.getRequiredInCommitTimestamp',
    affects: [spark(CANNOT_WRITE)],
    breaches: ({ actions, definition, isNewest }) => [
      isNewest &&
        definition.uses('inCommitTimestamp') &&
        inCommitTimestamp(actions) === undefined &&
        'The table has in-commit timestamps, and the next commit must follow this one in time.',
    ],
    repair: { grade: 'lossless', summary: 'Follow it with a commit that has one.' },
  },
  {
    code: 'commit-time-invalid',
    title: 'has an in-commit timestamp that is out of place',
    source: '§Writer Requirements for In-Commit Timestamps',
    affects: [both('Time travel by timestamp may fail, or find another version.')],
    isAdvice: true,
    hint: 'Travel by version number across this commit.',
    breaches({ actions, definition, previousTime = -Infinity }) {
      const time = inCommitTimestamp(actions);
      if (time === undefined || !definition.uses('inCommitTimestamp')) return [];
      return [
        time <= previousTime && 'It is not after that of the commit before.',
        actions.opensWithInfo === false && 'Its commitInfo is not its first action.',
      ];
    },
  },
];

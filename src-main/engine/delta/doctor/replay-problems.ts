import { isDeepStrictEqual } from 'node:util';
import { tryOr } from '../../../contract/errors';
import type { Fix, Problem } from '../../model/doctor';
import { groupsByKey } from '../../util/collections';
import { tryDefinition } from '../definition';
import {
  CHECKPOINT_TYPES,
  NEWEST_COMMIT,
  RECONCILED,
  STREAM_MARKERS,
} from '../invariants/checkpoints';
import { COMMIT_INVARIANTS } from '../invariants/commits';
import { breachesOf, type Invariant } from '../invariants/invariant';
import type { FileAction } from '../log/actions';
import type { LogState } from '../log/state';
import { inCommitTimestamp } from '../tip';
import { checkpointRefusal } from '../write/checkpoint';
import { replacement } from './checkpoint-problems';
import { problemOf } from './invariant-problems';
import { span, type LogSurvey } from './survey';

/** Breaches in the commits after the checkpoint, one finding for each invariant. */
async function replayedCommitProblems(survey: LogSurvey, state: LogState): Promise<Problem[]> {
  const { base, latest, keyOf } = survey;
  const tail = [...(survey.tail(base, latest) ?? [])];
  const lastMention = new Map<string, number>();
  for (const [version, { adds, removes }] of tail)
    for (const action of [...removes, ...adds]) lastMention.set(keyOf(action), version);
  const [lastProtocol] = tail.findLast(([, { protocol }]) => protocol) ?? [];
  const namesakes = await state.namesakes(survey.examineOptions.task);
  const livePaths = new Map(namesakes.map(({ add }) => [keyOf(add), add.path]));

  const added = tail.flatMap(([, { adds }]) => adds);
  const known = new Set([...added, ...namesakes.map(({ add }) => add)].map(({ path }) => path));
  const bySize = groupsByKey(added, ({ size }): unknown => size);
  const lookalike = (remove: FileAction, version: number) =>
    known.has(remove.path) || livePaths.has(keyOf(remove))
      ? undefined
      : bySize
          .get(remove.size)
          ?.find(
            (add) =>
              livePaths.has(keyOf(add)) &&
              (lastMention.get(keyOf(add)) ?? version) < version &&
              isDeepStrictEqual(add.partitionValues, remove.partitionValues),
          )?.path;

  const found = COMMIT_INVARIANTS.map((invariant) => ({
    invariant,
    version: -1,
    breaches: [] as string[],
  }));
  let { protocol, metadata } = base?.actions ?? {};
  let definition = tryDefinition(protocol, metadata);
  for (const [version, actions] of tail) {
    [protocol, metadata] = [actions.protocol ?? protocol, actions.metadata ?? metadata];
    if (actions.protocol ?? actions.metadata) definition = tryDefinition(protocol, metadata);
    const commit = definition && {
      actions,
      definition,
      keyOf,
      isNewest: version === latest,
      previousTime: inCommitTimestamp(survey.commits.get(version - 1)),
      isReplaced: (action: FileAction) => lastMention.get(keyOf(action)) !== version,
      earlierPath: (action: FileAction) => livePaths.get(keyOf(action)),
      lookalike: (remove: FileAction) => lookalike(remove, version),
      isProtocolReplaced: version !== lastProtocol,
    };
    for (const each of found) {
      const breaches = commit ? breachesOf(each.invariant, commit) : [];
      if (breaches.length > 0 && each.version < 0) each.version = version;
      for (const breach of breaches)
        each.breaches.push(version === each.version ? breach : `Commit ${version}: ${breach}`);
    }
    for (const remove of actions.removes) livePaths.delete(keyOf(remove));
    for (const add of actions.adds) livePaths.set(keyOf(add), add.path);
  }
  return found
    .filter(({ version }) => version >= 0)
    .map(({ invariant, version, breaches }) => ({
      ...problemOf(
        invariant,
        breaches,
        invariant.repair ? { ...invariant.repair, needsCheckpoint: true } : null,
      ),
      title: `Commit ${version} ${invariant.title}`,
      location: survey.log.commitPath(version),
      versions: span(version, latest),
    }));
}

async function baseProblems(survey: LogSurvey): Promise<Problem[]> {
  const { base, latest } = survey;
  if (!base) return [];
  const problem = <Subject>(invariant: Invariant<Subject>, subject: Subject, fix: Fix | null) => {
    const breaches = breachesOf(invariant, subject);
    const found = {
      ...problemOf(invariant, breaches, fix),
      title: `The checkpoint of version ${base.version} ${invariant.title}`,
      location: base.locations[0] ?? survey.log.folder,
      versions: span(base.version, latest),
    };
    return breaches.length > 0 ? [found] : [];
  };
  // A later commit, or a repair, may replace a definition that we cannot read.
  const snapshot = tryOr(() => survey.trySnapshot(survey.stateOf(base)), null, 'unsupported');
  const rewriting: Fix | null =
    snapshot && !checkpointRefusal(snapshot)
      ? {
          grade: 'lossless',
          summary: 'Write it again, with the fields that the protocol gives.',
          steps: () => replacement(survey, base.names, snapshot, true),
        }
      : null;
  const { protocol, metadata, transactions } = base.actions;
  const contents = {
    columns: base.columns ?? new Map<string, never>(),
    definition: tryDefinition(protocol, metadata) ?? undefined,
    lacked: await base.lackedFields(survey.examineOptions.task),
  };
  return [
    ...problem(CHECKPOINT_TYPES, contents, rewriting),
    ...problem(
      RECONCILED,
      await base.removedLivePaths(survey.examineOptions.task),
      rewriting && {
        ...rewriting,
        grade: 'inferred',
        summary: 'Write it again. Added files stay.',
      },
    ),
    ...problem(STREAM_MARKERS, transactions, null),
  ];
}

function newestCommitProblems(survey: LogSurvey, { protocol, metadata }: LogState): Problem[] {
  const { latest: version, commits, broken } = survey;
  // Engines open the commit only for its in-commit timestamp.
  const isRead = tryDefinition(protocol, metadata)?.uses('inCommitTimestamp');
  const hasCommit = commits.has(version) || (broken.has(version) && !isRead);
  const breaches = breachesOf(NEWEST_COMMIT, { version, hasCommit });
  if (breaches.length === 0) return [];
  const summary = `Commit version ${version + 1}, which changes nothing.`;
  return [
    {
      ...problemOf(NEWEST_COMMIT, breaches, { grade: 'lossless', summary, needsCheckpoint: true }),
      title: `Commit ${version} ${NEWEST_COMMIT.title}`,
      location: survey.log.commitPath(version),
      versions: span(version),
    },
  ];
}

/** Breaches in the log files that other engines read to reach the current version. */
export async function replayProblems(survey: LogSurvey, state: LogState): Promise<Problem[]> {
  return [
    ...(await baseProblems(survey)),
    ...newestCommitProblems(survey, state),
    ...(await replayedCommitProblems(survey, state)),
  ];
}

import { stringifyJson } from '../../codecs/json';
import type { StagedChange } from '../../model/commit';
import type { ReadWriteSet } from '../../model/read-write-set';
import { readWriteSetOf } from '../conflicts/read-write-sets';
import { tableLevel } from '../conflicts/rules';
import { DeltaWinningCommits } from '../conflicts/winning-commits';
import { noActions, type FileAction } from '../log/actions';
import { checkpointIfDue } from '../maintenance/checkpoints';
import type { DeltaSnapshot } from '../snapshot';
import { tipOf } from '../tip';
import { requireValidDefinition, withRowIds, type CommitDraft } from './commit';
import { commitOnto, requireWritable } from './rebase';

function* fingerprint(draft: CommitDraft, base: DeltaSnapshot): Generator<string> {
  const byPath = (left: FileAction, right: FileAction) => (left.path < right.path ? -1 : 1);
  // Only the fields that identify a file are used, since a checkpoint may rewrite the others in
  // another form.
  const identify = ({ path, size, deletionVector }: FileAction) =>
    stringifyJson([path, size, deletionVector?.pathOrInlineDv, deletionVector?.offset]);
  const { protocol, metadata } = draft.definition;
  yield stringifyJson([
    base.token,
    protocol.minWriterVersion,
    metadata.schemaString,
    draft.domains,
  ]);
  for (const txn of draft.transactions ?? [])
    yield `txn ${stringifyJson([txn.appId, txn.version])}`;
  for (const add of draft.adds.toSorted(byPath)) yield `add ${identify(add)}`;
  for (const remove of draft.removes.toSorted(byPath)) yield `remove ${identify(remove)}`;
}

/** Taken from the actions themselves, so that a draft cannot claim to write less than it does. */
function readWriteSetOfDraft(base: DeltaSnapshot, draft: CommitDraft): ReadWriteSet {
  const { operation, definition, adds, removes, domains, reads = { kind: 'pinned' } } = draft;
  const actions = {
    ...noActions(),
    adds,
    removes,
    domains,
    transactions: draft.transactions ?? [],
    commitInfo: { operation },
    ...(definition.protocol !== base.definition.protocol && { protocol: definition.protocol }),
    ...(definition.metadata !== base.definition.metadata && { metadata: definition.metadata }),
  };
  return {
    ...readWriteSetOf(base.log, base.definition, actions, base.state.version + 1),
    isolation: tableLevel(base),
    reads,
  };
}

/** Applies the rules that hold for every commit, whatever its operation. */
export function stage(
  base: DeltaSnapshot,
  draft: CommitDraft,
  review: Pick<StagedChange, 'files' | 'items' | 'risks'>,
): StagedChange {
  const tip = tipOf(base);
  requireWritable(tip, draft);
  requireValidDefinition({ base: tip, tip }, draft);
  const onBase = withRowIds({ base: tip, tip }, draft);
  const readWriteSet = readWriteSetOfDraft(base, draft);
  return {
    ...review,
    schema: draft.definition.schema,
    fingerprint: { [Symbol.iterator]: () => fingerprint(onBase, base) },
    undo: (version) => (version === null ? null : { kind: 'revert', version }),
    readWriteSet,
    async judge(task, options) {
      const ours = { ...readWriteSet, planId: options?.planId };
      const winningCommits = await DeltaWinningCommits.after(base, task);
      await winningCommits.admit(ours, task);
      return winningCommits.fork(ours, task);
    },
    commit: async (_task, options) =>
      checkpointIfDue(
        base.log,
        draft.definition,
        await commitOnto(base, draft, { ...readWriteSet, planId: options?.planId }, options),
      ),
  };
}

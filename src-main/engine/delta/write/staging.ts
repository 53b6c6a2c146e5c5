import type { StagedChange } from '../../model/change';
import type { DeltaSnapshot } from '../snapshot';
import { commitOnto, fingerprint, type Draft } from './commit';
import { assignRowIds } from './file-actions';

function withRowIds(base: DeltaSnapshot, draft: Draft): Draft {
  const { definition } = draft;
  if (
    !definition.supports('rowTracking') ||
    definition.property('delta.rowTrackingSuspended') === 'true'
  )
    return draft;
  const { adds, domains } = assignRowIds(base, draft.adds, draft.removes);
  return { ...draft, adds, domains: [...draft.domains, ...domains] };
}

/** Applies the duties that every commit has, whatever it is for. */
export function stage(
  base: DeltaSnapshot,
  unnumbered: Draft,
  review: Pick<StagedChange, 'files' | 'items' | 'risks'>,
): StagedChange {
  const { definition } = base;
  const refusal =
    definition.writeRefusal() ??
    (unnumbered.removes.length > 0 ? definition.removeRefusal() : undefined);
  if (refusal) throw refusal;
  const draft = withRowIds(base, unnumbered);
  return {
    ...review,
    schema: draft.definition.schema,
    fingerprint: { [Symbol.iterator]: () => fingerprint(draft, base) },
    undo: (version) => (version === null ? null : { kind: 'revert', version }),
    commit: (_task, options) => commitOnto(base, draft, options),
  };
}

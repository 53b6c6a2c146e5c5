import type { CommitCategory } from '../../../contract/history';
import type { Fact } from '../../../contract/tables';
import { factsOf } from '../describe';
import type { Outline } from './outline';

/** One kind of change from one metadata file to the next. */
export interface MetadataChange {
  operation: string;
  category: CommitCategory;
  details: Fact[];
}

function transition(label: string, before: string | undefined, after: string | undefined): Fact[] {
  if (before === after) return [];
  return [{ label, value: `${before || 'none'} → ${after || 'none'}` }];
}

function columnChanges(before: Outline, after: Outline): Fact[] {
  const ids = new Set([...before.columns.keys(), ...after.columns.keys()]);
  const details = [...ids].flatMap((id): Fact[] => {
    const [old, current] = [before.columns.get(id), after.columns.get(id)];
    if (old && current) return transition(`Changed ${current.name}`, old.text, current.text);
    if (old) return [{ label: `Dropped ${old.name}`, value: old.text }];
    return current ? [{ label: `Added ${current.name}`, value: current.text }] : [];
  });
  const order = ({ columns }: Outline) => [...columns.values()].map(({ name }) => name).join(', ');
  return details.length > 0 ? details : transition('Column order', order(before), order(after));
}

function propertyChanges(before: Outline, after: Outline): Fact[] {
  const [old, current] = [before, after].map(
    ({ properties }) => new Map(Object.entries(properties)),
  );
  const keys = Object.keys({ ...before.properties, ...after.properties });
  return keys.sort().flatMap((key) => transition(key, old?.get(key), current?.get(key)));
}

/** A branch that moves to a new snapshot has had a commit, which has its own entry. */
function refChanges(before: Outline, after: Outline): MetadataChange[] {
  return [...new Set([...before.refs.keys(), ...after.refs.keys()])].flatMap((name) => {
    const [old, current] = [before.refs.get(name), after.refs.get(name)];
    const isCommit = old && current?.kind === 'branch' && current.time > before.newestSnapshotTime;
    const verb = old && current ? 'move' : old ? 'remove' : 'create';
    const { kind = 'ref' } = current ?? old ?? {};
    const details = isCommit ? [] : transition(name, old?.id, current?.id);
    return [{ operation: `${verb} ${kind}`, category: 'other' as const, details }];
  });
}

export function creation(first: Outline): MetadataChange {
  return {
    operation: 'create table',
    category: 'create',
    details: factsOf({
      'Format version': first.formatVersion,
      Partitioning: first.partitioning,
      'Sort order': first.sortOrder,
    }),
  };
}

/** Empty for a file that only added a snapshot or moved the main branch. */
export function metadataChanges(before: Outline, after: Outline): MetadataChange[] {
  const columns = columnChanges(before, after);
  const changes: MetadataChange[] = [
    { operation: 'change schema', category: 'schema', details: columns },
    {
      operation: 'change partitioning',
      category: 'schema',
      details:
        before.specId === after.specId
          ? []
          : transition('Partitioning', before.partitioning, after.partitioning),
    },
    {
      operation: 'change sort order',
      category: 'properties',
      // Renaming a column renames it in the sort order too.
      details:
        columns.length > 0 ? [] : transition('Sort order', before.sortOrder, after.sortOrder),
    },
    {
      operation: 'upgrade format',
      category: 'properties',
      details: transition('Format version', `${before.formatVersion}`, `${after.formatVersion}`),
    },
    {
      operation: 'set location',
      category: 'properties',
      details: transition('Location', before.location, after.location),
    },
    {
      operation: 'set properties',
      category: 'properties',
      details: propertyChanges(before, after),
    },
    {
      operation: 'expire snapshots',
      category: 'maintenance',
      details:
        after.snapshots < before.snapshots
          ? transition('Snapshots', `${before.snapshots}`, `${after.snapshots}`)
          : [],
    },
    ...refChanges(before, after),
  ];
  return changes.filter((change) => change.details.length > 0);
}

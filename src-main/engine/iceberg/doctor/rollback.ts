import { warning } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import type { Fix, Problem } from '../../model/doctor';
import { relativeTo } from '../../storage/locations';
import { sumOf } from '../../util/collections';
import { summaryNumber, type SnapshotRecord } from '../metadata/table-metadata';
import type { ReadableManifests } from './readable-manifests';
import { traceOf } from './rebuild/choice';

const NAME = 'rollback';
const ROWS_RETURN = 'Rows that those commits deleted or updated come back as they were.';

/**
 * The last resort for a lost manifest list: the newest ancestor whose list survives. If that
 * would bring deleted rows back, it must be chosen by name.
 */
export function rollback(
  { state, lists }: ReadableManifests,
  current: SnapshotRecord,
  location: string,
  choose: string[],
): (Pick<Problem, 'fix' | 'choice'> & { record: SnapshotRecord }) | null {
  const line = [...state.metadata.ancestry(current)];
  const record = line.find((snapshot) => lists.has(snapshot));
  if (!record) return null;
  const undone = line.slice(0, line.indexOf(record));
  const loads = undone.filter(({ summary }) => summary.operation !== 'replace');
  const isCounted = undone.every((one) => summaryNumber(one, 'total-records') !== null);
  const rows = isCounted ? sumOf(loads, (one) => summaryNumber(one, 'added-records') ?? 0) : null;
  const action = `Roll back ${plural(undone.length, 'commit')}, to snapshot ${record.id}`;
  const fix: Fix = {
    grade: 'lossy',
    summary: `${action}.`,
    losses: [
      { path: relativeTo(state.loaded.location, location), rows, partition: '', ranges: [] },
    ],
  };
  if (loads.every(({ summary }) => summary.operation === 'append')) return { record, fix };

  const timeline = [record, ...undone.toReversed()].map((one) =>
    traceOf(
      state,
      one === record ? 'sound' : 'damaged',
      state.locations.resolve(String(one.manifests)),
      one.timestamp,
      `Snapshot ${one.id} (${one.summary.operation ?? 'unknown'})`,
    ),
  );
  const evidence = [
    'Nothing that survives says which files the later commits removed.',
    ROWS_RETURN,
  ];
  const history = { name: NAME, title: action, grade: fix.grade, evidence, traces: [] };
  return {
    record,
    fix: choose.includes(NAME) ? { ...fix, risks: [warning('rows-return', ROWS_RETURN)] } : null,
    choice: { timeline, histories: [history] },
  };
}

import { unsafe, type ErrorData } from '../../../contract/errors';
import type { TableMetadata } from '../metadata/table-metadata';
import { refusalsOf } from '../refusals';
import type { TableState } from '../state';

export const SETTINGS = {
  snapshotAge: 'history.expire.max-snapshot-age-ms',
  refAge: 'history.expire.max-ref-age-ms',
  retainLast: 'history.expire.min-snapshots-to-keep',
  targetBytes: 'write.target-file-size-bytes',
};

export function positiveSetting({ properties }: TableMetadata, key: string): number | undefined {
  const text = properties[key]?.trim() ?? '';
  return /^\d+$/.test(text) && Number(text) > 0 ? Number(text) : undefined;
}

/** Why no file of the table may be deleted. */
export function gcRefusal(state: TableState): ErrorData | null {
  const { metadata, loaded } = state;
  // Java reads anything but "true" as false.
  if ((metadata.properties['gc.enabled'] ?? 'true').toLowerCase() !== 'true') {
    return unsafe(
      'The table forbids deleting its files (gc.enabled is not true).',
      'Other tables may share them. If none does, set gc.enabled to true first.',
    ).data;
  }
  const readOnly = refusalsOf(state, metadata.currentSchema)['edit-refs'];
  if (readOnly) return readOnly;
  if (loaded.movedFrom !== null) {
    return unsafe(
      `The table lies at ${loaded.location}, and its metadata says ${loaded.movedFrom}.`,
      ['Run ', { action: 'relocate' }, ' first.'],
    ).data;
  }
  const garbled = [SETTINGS.snapshotAge, SETTINGS.refAge, SETTINGS.retainLast].find(
    (key) => !/^\s*\d+\s*$/.test(metadata.properties[key] ?? '0'),
  );
  return garbled === undefined
    ? null
    : unsafe(`The table's ${garbled} is not a whole number.`, 'Correct the property first.').data;
}

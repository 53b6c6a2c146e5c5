import { isDeepStrictEqual } from 'node:util';
import { refuse, unsafe } from '../../../contract/errors';
import { jsonInteger, parseJson, stringifyJson } from '../../codecs/json';
import { ENABLEMENT_TIMESTAMP, ENABLEMENT_VERSION } from '../commit-times';
import { DeltaDefinition } from '../definition';
import { mergeProtocols } from '../features';
import type { Metadata, Protocol } from '../log/actions';
import { IDENTITY_MARK } from '../property-names';
import { rawFields } from '../schema';
import { withoutNulls } from './file-actions';

export const MAX_COLUMN_ID = 'delta.columnMapping.maxColumnId';
const ROW_TRACKING_COLUMNS = [
  'delta.rowTracking.materializedRowIdColumnName',
  'delta.rowTracking.materializedRowCommitVersionColumnName',
];

/** Properties that record the table's history. A restore keeps their current values. */
export const BOOKKEEPING = new Map([
  [MAX_COLUMN_ID, 'Column ids are never given out twice.'],
  [ENABLEMENT_VERSION, 'It records when in-commit timestamps began.'],
  [ENABLEMENT_TIMESTAMP, 'It records when in-commit timestamps began.'],
  [
    'delta.requireCheckpointProtectionBeforeVersion',
    'It protects checkpoints that old readers need.',
  ],
  ['delta.rowTrackingSuspended', 'It says whether files are being given row ids.'],
  ...ROW_TRACKING_COLUMNS.map((key) => [key, 'Data files store row ids under this name.'] as const),
]);

/** Keeps each identity column's furthest high-water mark, so that no value is generated twice. */
function withIdentityMarks(schemaString: string, current: DeltaDefinition): string {
  const schema = parseJson(schemaString);
  let changed = false;
  for (const { path, metadata } of rawFields(schema)) {
    const step = jsonInteger(metadata['delta.identity.step']);
    const latest = current.rawFields.find((field) => field.path === path)?.metadata;
    const [mark, latestMark] = [
      jsonInteger(metadata[IDENTITY_MARK]),
      jsonInteger(latest?.[IDENTITY_MARK]),
    ];
    if (
      step === undefined ||
      latestMark === undefined ||
      jsonInteger(latest?.['delta.identity.step']) !== step
    )
      continue;
    if (mark !== undefined && (latestMark - mark) * step <= 0n) continue;
    metadata[IDENTITY_MARK] = latest?.[IDENTITY_MARK];
    changed = true;
  }
  return changed ? stringifyJson(schema) : schemaString;
}

function settledProperties(
  wanted: DeltaDefinition,
  current: DeltaDefinition,
): Record<string, string> {
  // The commit that turns in-commit timestamps on records the enablement itself.
  const keepsTimes = wanted.uses('inCommitTimestamp') && current.uses('inCommitTimestamp');
  const settle = (key: string): string | undefined => {
    const [ours, theirs] = [current.property(key), wanted.property(key)];
    if (key === ENABLEMENT_VERSION || key === ENABLEMENT_TIMESTAMP)
      return keepsTimes ? ours : undefined;
    if (key === MAX_COLUMN_ID && Number(theirs) > Number(ours)) return theirs;
    if (key === MAX_COLUMN_ID || ROW_TRACKING_COLUMNS.includes(key)) return ours ?? theirs;
    return BOOKKEEPING.has(key) ? ours : theirs;
  };
  const keys = new Set([...Object.keys(wanted.metadata.configuration), ...BOOKKEEPING.keys()]);
  return withoutNulls(Object.fromEntries([...keys].map((key) => [key, settle(key)]))) as Record<
    string,
    string
  >;
}

function isSameMetadata(left: Metadata, right: Metadata): boolean {
  const essence = ({
    name,
    description,
    schemaString,
    partitionColumns,
    configuration,
  }: Metadata) => [
    name ?? null,
    description ?? null,
    parseJson(schemaString ?? 'null'),
    partitionColumns,
    configuration,
  ];
  return isDeepStrictEqual(essence(left), essence(right));
}

/**
 * The definition for going back to older metadata, without lowering the protocol or any counter. It
 * reuses the protocol and metadata of `current` where they need no change.
 */
export function settleDefinition(
  current: DeltaDefinition,
  older: { protocol: Protocol; metadata: Metadata },
  action: string,
): DeltaDefinition {
  const protocol = mergeProtocols(current.protocol, older.protocol);
  const wanted = new DeltaDefinition(protocol, older.metadata);
  const cannot = (reason: string, hint: string) => unsafe(`Cannot ${action}: ${reason}.`, hint);
  if (wanted.mappingMode !== current.mappingMode) {
    throw cannot(
      `column mapping would change from ${current.mappingMode} to ${wanted.mappingMode}`,
      'Choose a version from after the mapping mode changed, or revert single commits.',
    );
  }
  const rowIdsLapsed =
    !current.supports('rowTracking') || current.property('delta.rowTrackingSuspended') === 'true';
  if (
    wanted.supports('rowTracking') &&
    rowIdsLapsed &&
    (wanted.uses('rowTracking') || !current.supports('rowTracking'))
  ) {
    throw cannot(
      'row tracking has since been dropped or suspended, so its row ids could repeat',
      'Choose a later version.',
    );
  }
  refuse(wanted.writeRefusal());
  const metadata: Metadata = {
    ...older.metadata,
    id: current.metadata.id,
    schemaString: withIdentityMarks(older.metadata.schemaString ?? '', current),
    configuration: settledProperties(wanted, current),
  };
  return new DeltaDefinition(
    protocol,
    isSameMetadata(metadata, current.metadata) ? current.metadata : metadata,
  );
}

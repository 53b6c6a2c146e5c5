import type { StreamFault } from '../../../contract/conflicts';

/** What the exception of Spark's Delta source says. */
export interface StreamError {
  fault: StreamFault;
  /** The version that it names. */
  version?: number;
  /** The first version that the stream may not have read, where the text quotes its offset. */
  position?: number;
  /** Whether the stream has surely delivered all that came before `position`. */
  isSettled: boolean;
  /** The id of the table that Spark found. */
  tableId?: string;
  /** The stream's old schema, as JSON. */
  readSchema?: string;
}

/** A pattern's group is the version. */
const PATTERNS: [RegExp, StreamFault][] = [
  [/from streaming source at version (\d{1,15})/, 'stream-rows-changed'],
  [/in the source table at version (\d{1,15})/, 'stream-rows-changed'],
  [/Detected schema change(?: in version (\d{1,15}))?:/, 'stream-schema-changed'],
  [
    /between Delta version \d+ and (\d{1,15}) in the Delta streaming source/,
    'stream-schema-changed',
  ],
  [
    /DELTA_STREAMING_(?:INCOMPATIBLE_SCHEMA_CHANGE|METADATA_EVOLUTION|SCHEMA_MISMATCH_ON_RESTART)|Streaming read is not supported on tables with read-incompatible/,
    'stream-schema-changed',
  ],
  [
    /(?:stream cannot resume|was expecting process data) from version (\d{1,15})/,
    'stream-start-gone',
  ],
  [
    /DELTA_LOG_FILE_NOT_FOUND_FOR_STREAMING_SOURCE|DELTA_STREAMING_(?:CHECK_COLUMN_MAPPING_NO_SNAPSHOT|TRAILING_COMMIT_MISSING)/,
    'stream-start-gone',
  ],
  [
    /STREAM_FAILED.{0,400}?Cannot time travel Delta table to version (\d{1,15})/,
    'stream-start-gone',
  ],
  [/streaming query was reading from an unexpected Delta table/, 'stream-table-replaced'],
];

/** A query with several sources quotes an offset for each. */
function offsetIn(text: string, heading: string, tableId: string) {
  const [list = ''] = text.split(`Current ${heading} Offsets:`)[1]?.split(' Current ') ?? [];
  const own = list.split('"reservoirId":').find((part) => part.startsWith(`"${tableId}"`));
  const found = /"reservoirVersion":(\d{1,15}),"index":(-?\d+),"isStartingVersion":false/.exec(
    own ?? '',
  );
  return found ? { version: Number(found[1]), isWhole: found[2] === '-1' } : undefined;
}

/**
 * A restart first plans the last batch again, and meanwhile calls the one before it the committed
 * one. So where the two offsets differ, the error does not say whether that batch was delivered.
 */
function positionIn(text: string, tableId: string): Pick<StreamError, 'position' | 'isSettled'> {
  const committed = offsetIn(text, 'Committed', tableId);
  const planned = offsetIn(text, 'Available', tableId) ?? committed;
  const isSettled =
    committed?.version === planned?.version && committed?.isWhole && planned?.isWhole;
  return { position: planned?.version, isSettled: isSettled ?? false };
}

export const isStreamError = (text: string) => PATTERNS.some(([pattern]) => pattern.test(text));

export function parseStreamError(text: string, tableId: string): StreamError | undefined {
  const [pattern, fault] = PATTERNS.find(([one]) => one.test(text)) ?? [];
  if (!pattern || !fault) return undefined;
  const version = pattern.exec(text)?.[1];
  return {
    fault,
    version: version === undefined ? undefined : Number(version),
    ...positionIn(text, tableId),
    tableId: /unexpected Delta table \(id = '([^']{1,100})'\)/.exec(text)?.[1],
    readSchema: text.split('Read schema:')[1]?.split('Incompatible data schema:')[0],
  };
}

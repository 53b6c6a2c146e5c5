import { unsafe } from '../../../contract/errors';
import { jsonNumber, stringifyJson, type JsonObject } from '../../codecs/json';
import type { DeltaFile } from '../data-file';
import { ROW_TRACKING_DOMAIN, rowIdMark } from '../domains';
import { withoutMistyped } from '../log/action-fields';
import type { Add, Domain, FileAction } from '../log/actions';
import { recordCount } from '../statistics';
import type { LogTip } from '../tip';
import { statisticsJson } from './parsed-columns';

/** A checkpoint spells out absent fields as null, and a commit leaves them out. */
export function withoutNulls<T extends object>(object: T): T {
  return Object.fromEntries(
    Object.entries(object).filter(([, value]) => value !== null && value !== undefined),
  ) as T;
}

/** Brings a file back exactly as it was: same path spelling, vector and row ids. */
export function addAgain(file: DeltaFile): Add {
  const { deletionVector, partitionValues, modificationTime } = file.add;
  return withoutNulls({
    ...withoutMistyped(file.add),
    partitionValues: partitionValues ?? {},
    modificationTime: typeof modificationTime === 'number' ? modificationTime : 0,
    dataChange: true,
    stats: statisticsJson(file),
    deletionVector: deletionVector && withoutNulls(deletionVector),
    statsFromStruct: undefined,
  });
}

/** A `remove` must repeat the `add`'s exact path and deletion vector to match its logical file. */
export function removeOf(file: DeltaFile): FileAction {
  const {
    path,
    partitionValues,
    size,
    stats,
    tags,
    deletionVector,
    baseRowId,
    defaultRowCommitVersion,
  } = addAgain(file);
  const known = {
    partitionValues,
    size,
    stats,
    tags,
    deletionVector,
    baseRowId,
    defaultRowCommitVersion,
  };
  return withoutNulls({ path, dataChange: true, extendedFileMetadata: true, ...known });
}

function rowIdsOf({ baseRowId, defaultRowCommitVersion }: FileAction): JsonObject | undefined {
  return (baseRowId ?? null) === null ? undefined : { baseRowId, defaultRowCommitVersion };
}

/** Gives fresh row ids to the files that have none, and advances the row id high-water mark. */
export function assignRowIds(
  tip: Pick<LogTip, 'version' | 'domains'>,
  adds: Add[],
  removes: FileAction[],
): { adds: Add[]; domains: Domain[] } {
  const replaced = new Map(removes.map((remove) => [remove.path, rowIdsOf(remove)]));
  const start = rowIdMark(tip.domains.get(ROW_TRACKING_DOMAIN));
  let mark = start;
  const numbered = adds.map((add) => {
    const kept = replaced.get(add.path) ?? rowIdsOf(add);
    if (kept) return { ...add, ...kept };
    const records = recordCount(add);
    if (records === null) {
      throw unsafe(
        `Cannot give row ids to ${add.path}: the log does not say how many rows it has.`,
        'Row tracking was turned on after that file was removed. Choose a later version.',
      );
    }
    const baseRowId = jsonNumber(mark + 1n);
    mark += BigInt(records);
    return { ...add, baseRowId, defaultRowCommitVersion: tip.version + 1 };
  });
  const configuration = stringifyJson({ rowIdHighWaterMark: mark });
  return {
    adds: numbered,
    domains: mark === start ? [] : [{ domain: ROW_TRACKING_DOMAIN, configuration, removed: false }],
  };
}

import type { Commit, CommitCategory } from '../../contract/history';
import type { Fact } from '../../contract/tables';
import { isJsonObject, jsonText, member, type Json } from '../codecs/json';
import type { Actions } from './log/actions';

const CATEGORIES: [RegExp, CommitCategory][] = [
  [/^(RESTORE|REVERT)/, 'restore'],
  [/^(CREATE OR REPLACE|REPLACE) TABLE/, 'overwrite'],
  [/^(CREATE TABLE|CONVERT|CLONE)/, 'create'],
  [/^(DELETE|TRUNCATE|FSCK)/, 'delete'],
  [/^UPDATE$/, 'update'],
  [/^MERGE/, 'merge'],
  [/^(OPTIMIZE|REORG)/, 'compaction'],
  [/^(VACUUM|COMPUTE STATS|ROW TRACKING)/, 'maintenance'],
  [/COLUMN|SCHEMA|CONSTRAINT|CLUSTER BY|UPDATE FIELD/, 'schema'],
  [/PROPERTIES|PROTOCOL|FEATURE/, 'properties'],
];

/** For a plain write, or an operation with no name that we know. */
function categoryByEffect({ adds, removes, metadata }: Actions, version: number): CommitCategory {
  const files = [...adds, ...removes];
  if (version === 0) return 'create';
  if (files.length === 0) return metadata ? 'properties' : 'other';
  if (files.every((file) => file.dataChange === false)) return 'compaction';
  if (removes.length === 0) return 'append';
  return adds.length === 0 ? 'delete' : 'overwrite';
}

function facts(section: Json | undefined): Fact[] {
  const found: Fact[] = [];
  for (const [label, value] of Object.entries(isJsonObject(section) ? section : {}))
    if (value !== null && value !== undefined) found.push({ label, value: jsonText(value) });
  return found;
}

const optionalText = (value: Json | undefined) =>
  value === null || value === undefined ? null : jsonText(value);

/** What a commit says about itself. `commitInfo` is free-form, so nothing here may be assumed. */
export function describeCommit(
  actions: Actions,
  version: number,
): Pick<
  Commit,
  | 'operation'
  | 'category'
  | 'writer'
  | 'details'
  | 'restoredVersion'
  | 'revertedVersion'
  | 'revertedThrough'
> {
  const info = actions.commitInfo ?? {};
  const { operation, operationParameters, operationMetrics, job, userName, userMetadata } = info;
  const { engineInfo, clientVersion, readVersion, isolationLevel, isBlindAppend } = info;
  const name = optionalText(operation) ?? 'UNKNOWN';
  const [named, through] = ['version', 'through'].map(
    (key) => /^\d+$/.exec(optionalText(member(operationParameters, key)) ?? '')?.[0],
  );
  return {
    operation: name,
    category:
      CATEGORIES.find(([pattern]) => pattern.test(name.toUpperCase()))?.[1] ??
      categoryByEffect(actions, version),
    writer: optionalText(member(job, 'jobName') ?? userName ?? engineInfo ?? clientVersion),
    details: [
      ...facts(operationParameters),
      ...facts(operationMetrics),
      ...facts({
        userMetadata,
        userName,
        engineInfo: engineInfo ?? clientVersion,
        readVersion,
        isolationLevel,
        isBlindAppend,
      }),
    ],
    restoredVersion: name === 'RESTORE' ? (named ?? null) : null,
    ...(name === 'REVERT' && named !== undefined && { revertedVersion: named }),
    ...(name === 'REVERT' && through !== undefined && { revertedThrough: through }),
  };
}

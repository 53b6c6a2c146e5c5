import { DeltaDefinition } from './definition';
import { ROW_TRACKING_DOMAIN } from './domains';
import type { Actions } from './log/actions';
import type { LogState } from './log/state';

/** The parts of the newest version that a commit on top of it needs. */
export interface LogTip {
  version: number;
  definition: DeltaDefinition;
  /** The configuration of the row tracking domain. */
  rowIds: string | undefined;
  timestamp(): Promise<number | null>;
}

export function tipOf({
  state,
  definition,
  timestamp,
}: Pick<LogTip, 'definition' | 'timestamp'> & { state: LogState }): LogTip {
  const rowIds = state.domains.get(ROW_TRACKING_DOMAIN);
  return { version: state.version, definition, rowIds, timestamp };
}

export function definitionAfter(
  before: DeltaDefinition,
  { protocol, metadata }: Actions,
): DeltaDefinition {
  if (!protocol && !metadata) return before;
  return new DeltaDefinition(protocol ?? before.protocol, metadata ?? before.metadata);
}

export function inCommitTimestamp(actions: Actions | undefined): number | undefined {
  const time = actions?.commitInfo?.inCommitTimestamp;
  return typeof time === 'number' ? time : undefined;
}

/** `modified` is the time of the commit's file. */
export function tipAfter(tip: LogTip, actions: Actions, modified: number | null): LogTip {
  const rowIds = actions.domains.find(({ domain }) => domain === ROW_TRACKING_DOMAIN);
  const time = inCommitTimestamp(actions) ?? modified;
  return {
    version: tip.version + 1,
    definition: definitionAfter(tip.definition, actions),
    rowIds: rowIds?.configuration ?? tip.rowIds,
    timestamp: () => Promise.resolve(time),
  };
}

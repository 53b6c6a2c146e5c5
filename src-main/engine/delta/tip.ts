import { DeltaDefinition } from './definition';
import type { Actions, Add, Domain } from './log/actions';
import type { LogState } from './log/state';

/** The parts of the newest version that a commit on top of it needs. */
export interface LogTip {
  version: number;
  definition: DeltaDefinition;
  /** Each domain's configuration. */
  domains: Map<string, string>;
  /** The files that the newest commits added, as far as they are in memory. */
  recentAdds(): Add[];
  timestamp(): Promise<number | null>;
}

export function tipOf({
  state,
  definition,
  timestamp,
}: Pick<LogTip, 'definition' | 'timestamp'> & { state: LogState }): LogTip {
  const { version, domains } = state;
  return { version, definition, domains, recentAdds: () => state.tailAdds(), timestamp };
}

export function definitionAfter(
  before: DeltaDefinition,
  { protocol, metadata }: Actions,
): DeltaDefinition {
  if (!protocol && !metadata) return before;
  return new DeltaDefinition(protocol ?? before.protocol, metadata ?? before.metadata);
}

export function domainsAfter(before: Map<string, string>, actions: Domain[]): Map<string, string> {
  const after = new Map(before);
  for (const { domain, configuration, removed } of actions) {
    if (removed) after.delete(domain);
    else after.set(domain, configuration ?? '');
  }
  return after;
}

export function inCommitTimestamp(actions: Actions | undefined): number | undefined {
  const time = actions?.commitInfo?.inCommitTimestamp;
  return typeof time === 'number' ? time : undefined;
}

/** `modified` is the time of the commit's file. */
export function tipAfter(tip: LogTip, actions: Actions, modified: number | null): LogTip {
  const time = inCommitTimestamp(actions) ?? modified;
  return {
    version: tip.version + 1,
    definition: definitionAfter(tip.definition, actions),
    domains: domainsAfter(tip.domains, actions.domains),
    recentAdds: () => [...tip.recentAdds(), ...actions.adds],
    timestamp: () => Promise.resolve(time),
  };
}

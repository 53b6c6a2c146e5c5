import { getContext, hasContext, setContext } from 'svelte';

/** Governs the queries of every component beneath the one that sets it. */
export interface QueryScope {
  /** Queries run again when this changes. */
  readonly revision: string;
  /** Queries wait while this is false, so that hidden views cost nothing. */
  readonly visible: boolean;
}

const KEY = Symbol('scope');

/** For queries that run whether or not their view is shown, and again when `revision` changes. */
export function revisedBy(revision: () => string | number): QueryScope {
  return {
    visible: true,
    get revision() {
      return String(revision());
    },
  };
}

/** For queries that run again only when their input changes. */
export const steady = revisedBy(() => '');

export function setScope(scope: QueryScope): void {
  setContext(KEY, scope);
}

export function getScope(): QueryScope {
  return hasContext(KEY) ? getContext(KEY) : steady;
}

/** For components that read only fixed versions, which new commits cannot change. */
export function ignoreRevisions(): void {
  const outer = getScope();
  setScope({
    revision: '',
    get visible() {
      return outer.visible;
    },
  });
}

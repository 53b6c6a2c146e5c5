import { getContext, hasContext, setContext } from 'svelte';

/** Governs the queries of every component beneath the one that sets it. */
export interface Scope {
  /** Queries run again when this changes. */
  readonly revision: string;
  /** Queries wait while this is false, so that hidden views cost nothing. */
  readonly visible: boolean;
}

const KEY = Symbol('scope');

export function setScope(scope: Scope): void {
  setContext(KEY, scope);
}

export function getScope(): Scope {
  return hasContext(KEY) ? getContext(KEY) : { revision: '', visible: true };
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

import { onDestroy, untrack } from 'svelte';
import type { CallOptions, Input, Output, WindowMethod } from '../../src-main/contract/methods';
import { host } from './host';
import { getScope, type QueryScope } from './scope';
import { AsyncCall } from './task.svelte';

/** A call that ends with its component. Call it while the component initialises. */
export function ownCall<T>(): AsyncCall<T> {
  const task = new AsyncCall<T>();
  onDestroy(() => task.reset());
  return task;
}

/**
 * Loads whenever the input, compared by value, or the scope's revision changes. A null input
 * loads nothing. Call it while a component initialises.
 */
export function follow<I, T>(
  input: () => I | null,
  load: (input: I, options: CallOptions) => Promise<T>,
  scope: QueryScope = getScope(),
): AsyncCall<T> {
  const task = ownCall<T>();
  let loaded: { key: string; revision: string } | undefined;

  $effect(() => {
    if (!scope.visible) return;
    const current = $state.snapshot<unknown>(input()) as I | null;
    const key = JSON.stringify(current);
    const { revision } = scope;
    const isSameInput = key === loaded?.key;
    // A refresh waits its turn, or a busy table would keep a slow query from ever finishing.
    if (isSameInput && (revision === loaded?.revision || task.running)) return;
    loaded = { key, revision };
    untrack(() => {
      if (current === null) task.reset();
      else if (isSameInput) task.refresh((options) => load(current, options));
      else void task.run((options) => load(current, options));
    });
  });
  return task;
}

export function query<M extends WindowMethod>(
  method: M,
  input: () => Input<M> | null,
  scope?: QueryScope,
): AsyncCall<Output<M>> {
  return follow(input, (current, options) => host.call(method, current, options), scope);
}

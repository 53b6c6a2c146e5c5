import { untrack } from 'svelte';

/** Runs `action` at first and whenever `value` differs, whatever else the action reads. */
export function watch<T>(value: () => T, action: (value: T) => void): void {
  const current = $derived.by(value);
  $effect(() => {
    const seen = current;
    untrack(() => action(seen));
  });
}

<!-- @component A value that reads as text and is edited in place. -->
<script lang="ts">
  import type { HTMLInputAttributes } from 'svelte/elements';

  interface Props extends HTMLInputAttributes {
    label: string;
    value: string;
    /** What the table has, where the draft differs from it. */
    was?: string | undefined;
    /** Shows the placeholder at all times, and not only under the pointer. */
    hinted?: boolean;
    onedit: (value: string) => void;
    onready?: (input: HTMLInputElement) => void;
  }

  const { label, value, was, hinted, onedit, onready, ...rest }: Props = $props();

  const isChanged = $derived(was !== undefined && was !== value);
</script>

<input
  {...rest}
  class={[rest.class, { changed: isChanged, hinted }]}
  aria-label={label}
  title={isChanged ? `Was ${was || 'empty'}` : value}
  spellcheck="false"
  autocomplete="off"
  {value}
  oninput={({ currentTarget }) => onedit(currentTarget.value)}
  {@attach (input) => onready?.(input)}
/>

<style>
  input {
    width: 100%;
    min-width: 0;
    height: 24px;
    padding: 0 6px;
    border: 1px solid transparent;
    border-radius: 4px;
    background: none;
    text-decoration: inherit;
  }
  input:not(:read-only):hover {
    border-color: var(--border-strong);
  }
  input:not(:read-only):focus {
    background: var(--surface);
  }
  input:not(:hover, :focus, .hinted)::placeholder {
    color: transparent;
  }
  .changed {
    color: var(--tone);
    font-weight: 600;
  }
</style>

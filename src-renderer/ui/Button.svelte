<script lang="ts">
  import type { HTMLButtonAttributes } from 'svelte/elements';
  import { ChevronDown, type Icon } from './icons';
  import Tip from './Tip.svelte';

  interface Props extends HTMLButtonAttributes {
    /** A button that has only an icon is a ghost unless this says otherwise. */
    variant?: 'framed' | 'primary' | 'ghost';
    icon?: Icon;
    /** The tooltip, and the name of a button that has only an icon. */
    tip?: string;
    /** Disables the button, which stays focusable so that it can give this reason. */
    refusal?: string | undefined;
    dropdown?: boolean;
  }

  const { variant, icon: Glyph, tip, refusal, dropdown, children, ...rest }: Props = $props();

  /** A tooltip would cover the menu that the button has opened. */
  const isExpanded = $derived(String(rest['aria-expanded']) === 'true');
  const inert = { onpointerdown: null, onpointerup: null, onkeydown: null, onclick: null };
</script>

<Tip
  text={refusal ?? (isExpanded ? undefined : tip)}
  aria-label={children ? undefined : tip}
  {...rest}
  {...refusal ? { ...inert, 'aria-disabled': true } : {}}
>
  {#snippet trigger(props)}
    <button
      {...props}
      type={refusal ? 'button' : (rest.type ?? 'button')}
      class={[variant ?? (children ? 'framed' : 'ghost'), { square: !children }]}
    >
      {#if Glyph}<Glyph />{/if}
      {@render children?.()}
      {#if dropdown}<ChevronDown />{/if}
    </button>
  {/snippet}
</Tip>

<style>
  button {
    display: inline-flex;
    flex: none;
    align-items: center;
    justify-content: center;
    gap: 6px;
    max-width: 100%;
    height: var(--control);
    padding: 0 10px;
    border: 1px solid var(--border-strong);
    border-radius: var(--radius);
    background: var(--raised);
    font-weight: 500;
    white-space: nowrap;
  }
  button:hover,
  button[aria-expanded='true'] {
    background-image: linear-gradient(var(--hover) 0 0);
  }
  .square {
    width: var(--control);
    padding: 0;
  }
  .primary {
    border-color: transparent;
    background: var(--accent-fill);
    color: #fff;
  }
  .primary:focus-visible {
    outline-offset: 1px;
  }
  .ghost {
    border-color: transparent;
    background: none;
    color: var(--muted);
  }
  button[aria-pressed='true'] {
    background: var(--accent-soft);
    color: var(--accent);
  }
  button[aria-disabled='true'],
  button:disabled {
    background-image: none;
    opacity: 0.5;
    cursor: not-allowed;
  }
</style>

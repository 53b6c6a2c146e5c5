<!-- @component One choice among a few, as tabs or as a segmented control. -->
<script lang="ts" generics="Value extends string">
  import Tip from './Tip.svelte';
  import type { Choice } from './types';

  interface Props {
    label: string;
    /** In order, by value. Most need only a label. */
    choices: Record<Value, string | Choice>;
    value: Value;
    look?: 'tabs' | 'segments';
  }

  let { label, choices, value = $bindable(), look = 'segments' }: Props = $props();

  const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };
  let group = $state<HTMLElement>();

  const listed = $derived(
    Object.entries<string | Choice>(choices).map(([key, choice]) => ({
      value: key as Value,
      ...(typeof choice === 'string' ? { label: choice } : choice),
    })),
  );

  const tabStop = $derived(
    Math.max(
      0,
      listed.findIndex((choice) => choice.value === value),
    ),
  );

  function choose(choice: (typeof listed)[number] | undefined): void {
    if (choice && !choice.refusal) value = choice.value;
  }

  function step(event: KeyboardEvent, from: number): void {
    const by = STEPS[event.key];
    if (!by) return;
    event.preventDefault();
    const to = (from + by + listed.length) % listed.length;
    group?.querySelectorAll('button')[to]?.focus();
    choose(listed[to]);
  }
</script>

<div
  bind:this={group}
  class={look}
  role={look === 'tabs' ? 'tablist' : 'radiogroup'}
  aria-label={label}
>
  {#each listed as choice, index (choice.value)}
    {const chosen = $derived(choice.value === value)}
    <Tip
      text={choice.refusal}
      {...look === 'tabs'
        ? { role: 'tab', 'aria-selected': chosen }
        : { role: 'radio', 'aria-checked': chosen }}
      aria-disabled={choice.refusal ? true : undefined}
      tabindex={index === tabStop ? 0 : -1}
      onclick={() => choose(choice)}
      onkeydown={(event) => step(event, index)}
    >
      {#snippet trigger(props)}
        <button {...props} type="button" class={['row', { chosen }]}>
          {#if choice.icon}<choice.icon />{/if}
          {choice.label}
          {#if choice.detail !== undefined}<span class="detail number">{choice.detail}</span>{/if}
        </button>
      {/snippet}
    </Tip>
  {/each}
</div>

<style>
  div {
    display: flex;
    flex: none;
  }
  button {
    color: var(--muted);
    font-weight: 500;
    white-space: nowrap;
  }
  button:hover,
  button.chosen {
    color: var(--text);
  }
  button[aria-disabled] {
    color: var(--muted);
    opacity: 0.55;
    cursor: not-allowed;
  }
  .detail {
    color: var(--muted);
    font-size: 11px;
    font-weight: 400;
  }
  .segments {
    height: var(--control);
    padding: 2px;
    border-radius: var(--radius);
    background: var(--hover);
  }
  .segments button {
    flex: auto;
    justify-content: center;
    gap: 5px;
    padding: 0 9px;
    border-radius: 4px;
  }
  .segments .chosen {
    background: light-dark(#fff, #363c46);
    box-shadow:
      0 0 0 0.5px var(--border-strong),
      0 1px 2px #0000001a;
  }
  .tabs {
    container-type: inline-size;
    overflow: auto hidden;
    scrollbar-width: none;
    height: 33px;
    padding: 0 6px;
    box-shadow: inset 0 -1px var(--border);
  }
  .tabs button {
    flex: none;
    position: relative;
    padding: 0 10px;
    border-radius: var(--radius);
    outline-offset: -4px;
  }
  .tabs .chosen::after {
    content: '';
    position: absolute;
    inset: auto 6px 0;
    height: 2px;
    border-radius: 1px;
    background: var(--accent);
  }
  @media (width < 960px) {
    .segments button {
      padding: 0 7px;
    }
  }
  @container (width < 940px) {
    .tabs button :global(svg) {
      display: none;
    }
  }
  @container (width < 740px) {
    .tabs button:has(:global(svg)) {
      padding: 0 6px;
    }
  }
</style>

<!-- @component A hint's sentence, in which each option or action is a button. -->
<script lang="ts">
  import {
    hintNames,
    partsOf,
    type HintAction,
    type Hinted,
    type HintOption,
  } from '../../src-main/contract/hints';
  import { hintHandlers } from './hint-buttons';

  const { of }: { of: Hinted } = $props();

  const VALUES: Record<string, string> = { dmy: 'day first', mdy: 'month first' };
  const handlers = hintHandlers();
</script>

{#snippet control(name: HintAction | HintOption, value?: string | number)}
  {const { window: text } = $derived(hintNames[name])}
  {const label = $derived(value === undefined ? text : `${text}: ${VALUES[value] ?? value}`)}
  {#if handlers[name]}
    <button type="button" onclick={() => handlers[name]?.(value)}>{label}</button>
  {:else}<strong>{label}</strong>{/if}
{/snippet}

{#each partsOf(of) as part, index (index)}
  {#if typeof part === 'string'}
    {part}
  {:else if 'action' in part}
    {@render control(part.action)}
  {:else if 'option' in part}
    {@render control(part.option, part.value)}
  {:else}
    {part.window}
  {/if}
{/each}

<style>
  button {
    margin-block: 1px;
    padding: 1px 6px;
    border: 1px solid var(--border-strong);
    border-radius: var(--radius);
    background: var(--raised);
    color: var(--text);
    font-weight: 500;
  }
  button:hover {
    background-image: linear-gradient(var(--hover) 0 0);
  }
</style>

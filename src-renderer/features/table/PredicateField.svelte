<!-- @component A Spark SQL predicate, applied on Enter, with the place of a fault marked. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { ErrorData } from '../../../src-main/contract/errors';
  import { getSession } from '../../state/session.svelte';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import ErrorText from '../../ui/ErrorText.svelte';
  import { History, X } from '../../ui/icons';

  interface Props {
    label: string;
    applied: string;
    error: ErrorData | null;
    leading?: Snippet;
    children?: Snippet;
  }

  let { label, applied = $bindable(), error, leading, children }: Props = $props();

  const session = getSession();
  const fault = $derived(error?.code === 'invalid-expression' ? error : null);
  const column = $derived(session.shown.value?.columns.find(({ name }) => /^\w+$/.test(name)));
  let draft = $derived(applied);

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    applied = draft.trim();
  }
</script>

<div class="toolbar">
  {@render leading?.()}
  <form class="row grow" onsubmit={submit}>
    <label class="field grow mono">
      <span class="muted">WHERE</span>
      <input
        bind:value={draft}
        aria-label={label}
        aria-invalid={fault !== null}
        placeholder={column
          ? `A Spark SQL filter, such as ${column.name} IS NOT NULL`
          : 'A Spark SQL filter'}
        spellcheck="false"
      />
      {#if draft.trim() !== applied}<kbd>Enter</kbd>{/if}
    </label>
    {#if applied}<Button icon={X} tip="Clear the filter" onclick={() => (applied = '')} />{/if}
  </form>
  {#if applied && !fault}
    <Button icon={History} onclick={() => session.bisect(applied)}>When did this start?</Button>
  {/if}
  {#if children}<div class="row spaced">{@render children()}</div>{/if}
</div>
{#if fault}
  <Banner tone="danger">
    <ErrorText error={fault} />
    {#if fault.position !== undefined}
      {const rest = $derived(applied.slice(fault.position))}
      {const word = $derived(/^(\w+|.)/u.exec(rest)?.[0] ?? ' ')}
      <pre class="wrap">{applied.slice(0, fault.position)}<mark>{word}</mark>{rest.slice(
          word.length,
        )}</pre>
    {/if}
  </Banner>
  <div class="fill"></div>
{/if}

<style>
  form {
    min-width: 220px;
  }
  pre {
    margin-top: 4px;
  }
  mark {
    border-bottom: 2px solid var(--danger);
    background: var(--danger-soft);
    color: var(--danger);
  }
</style>

<!-- @component A row of the editor, tinted by its verdict, which it shows after its cells. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { HTMLAttributes } from 'svelte/elements';
  import type { CheckedEdit } from '../../../src-main/contract/schema';
  import Badge from '../../ui/Badge.svelte';
  import { lookOf } from './looks';

  interface Props extends HTMLAttributes<HTMLTableRowElement> {
    verdicts: (CheckedEdit | undefined)[];
    isDropped: boolean;
    /** Takes the verdict's place. */
    instead?: ReturnType<typeof lookOf>;
    /** Shown while there is no verdict. */
    remark?: Snippet;
    actions: Snippet;
  }

  const { verdicts, isDropped, instead, remark, actions, children, ...rest }: Props = $props();

  const look = $derived(instead ?? lookOf(verdicts));
</script>

<tr
  {...rest}
  class={[look ? 'tinted' : 'hoverable', { dropped: isDropped }]}
  data-tone={look?.tone}
>
  {@render children?.()}
  <td class="verdict">
    {#if look}<Badge tone={look.tone} icon={look.icon}>
        {look.label}
      </Badge>{:else}{@render remark?.()}{/if}
  </td>
  <td class="actions">{@render actions()}</td>
</tr>

<style>
  tr {
    border-bottom: 1px solid var(--border-soft);
  }
  tr > :global(td) {
    height: 29px;
    padding: 0 2px;
  }
  tr > :global(td:first-child) {
    padding-left: 8px;
  }
  .tinted > :global(td:first-child) {
    box-shadow: inset 2px 0 var(--tone);
  }
  .dropped :global(input) {
    color: var(--muted);
    text-decoration: line-through;
  }
  .verdict {
    position: relative;
    overflow: hidden;
    line-height: 1;
  }
  .verdict :global(.badge) {
    max-width: 100%;
  }
  @container (width < 600px) {
    /* The icon stands for the word, which stays for screen readers and in the list of edits. */
    .verdict :global(.truncate) {
      position: absolute;
      clip-path: inset(50%);
    }
    .verdict,
    .actions {
      position: sticky;
      right: 0;
      background: linear-gradient(var(--tint, transparent) 0 0) var(--surface) padding-box;
    }
    .verdict {
      right: 34px;
    }
  }
</style>

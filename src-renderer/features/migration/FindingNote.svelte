<script lang="ts">
  import type { MigrationFinding } from '../../../src-main/contract/migrations';
  import { oneLine } from '../../text/names';
  import HintText from '../../ui/HintText.svelte';
  import { findingLook } from './verdicts';

  const { finding, namesTable }: { finding: MigrationFinding; namesTable?: boolean } = $props();

  const { rule, table, message, hint, hintParts, waiver } = $derived(finding);
  const look = $derived(findingLook(finding));
</script>

<div class="lines tinted" data-tone={look.tone} role="note" aria-label={look.label}>
  <p class="row">
    <look.icon class="toned" /><strong class="toned">{look.label}</strong>
    <code class="truncate muted">{rule}</code>
  </p>
  <p class="wrap">{namesTable && table ? `${oneLine(table)}: ` : ''}{message}</p>
  {#if waiver}
    <p class="wrap muted">The policy says: {waiver.reason}</p>
  {:else if hint}
    <p class="wrap muted"><HintText of={{ hint, hintParts }} /></p>
  {/if}
</div>

<style>
  div {
    gap: 2px;
    padding: 6px 9px 7px;
    border-radius: var(--radius);
  }
</style>

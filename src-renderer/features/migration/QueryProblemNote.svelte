<!-- @component What is wrong with a query, on the line of SQL where it is. -->
<script lang="ts">
  import { QUERY_VERDICT_LABELS } from '../../../src-main/contract/consumers';
  import { oneLine } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import { excerpt, type PlacedProblem } from './problems';
  import { QUERY_LOOKS } from './verdicts';

  const { placed }: { placed: PlacedProblem } = $props();

  const { query, problem, waiver } = $derived(placed);
  const { tone, icon } = $derived(QUERY_LOOKS[problem.verdict]);
  const label = $derived(QUERY_VERDICT_LABELS[problem.verdict]);
  const place = $derived(`${query.file}:${problem.line}:${problem.column}`);
  const [before, fault, after] = $derived(excerpt(problem));
</script>

<div class="lines box" data-tone={tone} role="note" aria-label="{label}: {place}">
  <p class="row">
    <Badge {tone} {icon}>{label}</Badge>
    <strong class="mono wrap">{oneLine(place)}</strong>
    {#if waiver}<Badge tone="violet">Waived</Badge>{/if}
  </p>
  {#if problem.text.trim()}
    <!-- prettier-ignore -->
    <code class="wrap">{oneLine(before)}<mark data-tone={tone}>{oneLine(fault)}</mark>{oneLine(after)}</code>
  {/if}
  <p class="wrap">
    {problem.message}
    <span class="muted">{waiver ? `The policy says: ${waiver.reason}` : problem.nextStep}</span>
  </p>
</div>

<style>
  div {
    gap: 5px;
    padding: 7px 10px;
    border-left: 2px solid var(--tone);
  }
  code {
    padding: 4px 8px;
    border-radius: 4px;
    background: var(--panel);
  }
</style>

<!-- @component One table in a plan for several: its part of the plan, and then what became of it. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import { fateLabels, fateOf, type TableFate } from '../../../src-main/contract/lake-text';
  import { takenAway } from '../../../src-main/contract/plan-text';
  import type { Plan } from '../../../src-main/contract/plans';
  import type { TableAddress } from '../../../src-main/contract/tables';
  import { addressKey, workspace } from '../../state/workspace.svelte';
  import Badge from '../../ui/Badge.svelte';
  import type { Tone } from '../../ui/types';
  import PlanBody from './PlanBody.svelte';
  import Risks from './Risks.svelte';
  import type { StepsCommit } from './steps.svelte';
  import UndoneCommits from './UndoneCommits.svelte';

  interface Props {
    steps: StepsCommit;
    name: string;
    address: TableAddress;
    /** Undefined for a table that is blocked or left out. */
    plan: Plan | undefined;
    /** Goes before the plan. */
    lead?: string | null;
    /** What its outcome is about, if not the plan's title. */
    subject?: string | null;
    versionNoun: string | undefined;
    storeFlags: string[] | undefined;
    card?: HTMLElement;
    heading: Snippet;
    /** These two give way to the outcome. */
    status?: Snippet;
    children?: Snippet;
  }
  let { card = $bindable(), ...given }: Props = $props();

  const TONES: Record<TableFate, Tone> = {
    committed: 'success',
    partly: 'warning',
    conflicted: 'warning',
    refused: 'danger',
    unknown: 'danger',
    skipped: 'neutral',
  };
  let isOpen = $state(false);

  const {
    steps,
    name,
    address,
    plan,
    lead,
    subject,
    versionNoun,
    storeFlags,
    heading,
    status,
    children,
  } = $derived(given);
  const outcomes = $derived(steps.outcomes?.[addressKey(address)]);
  const ending = $derived(outcomes && fateOf(outcomes, versionNoun));
  const undo = $derived(outcomes?.findLast((one) => one.outcome === 'committed')?.undo);
</script>

<section class="card lines" aria-label={name} bind:this={card}>
  <header class="row spaced">
    {@render heading()}
    <span class="grow"></span>
    {#if ending}
      {#if undo}
        <button type="button" class="link" onclick={() => workspace.review(address, undo)}>
          Undo its last commit…
        </button>
      {/if}
      <button type="button" class="link" onclick={() => workspace.showTable(address, 'history')}>
        Show its history
      </button>
      <Badge tone={TONES[ending.fate]}>{fateLabels[ending.fate]}</Badge>
    {:else}{@render status?.()}{/if}
  </header>
  {#if ending}
    {#if plan}<p class="muted wrap">{subject ?? plan.title}</p>{/if}
    {#if ending.detail}<p class="wrap">{ending.detail}</p>{/if}
  {:else}
    {#if plan && lead}<p class="muted">{lead}</p>{/if}
    {#if plan && isOpen}
      <PlanBody {plan} {storeFlags} />
    {:else if plan}
      {const losses = $derived(takenAway(plan))}
      <p class="wrap">{plan.summary}</p>
      {#if losses.length > 0}
        <p><strong class="toned" data-tone="danger">Takes away</strong> {losses.join('; ')}</p>
      {/if}
      <Risks risks={plan.risks} only="shown" />
      {#if plan.undoes}<UndoneCommits undoes={plan.undoes} />{/if}
    {/if}
    {@render children?.()}
    {#if plan}
      <p>
        <button
          type="button"
          class="link"
          aria-expanded={isOpen}
          onclick={() => (isOpen = !isOpen)}
        >
          {isOpen ? 'Show less' : 'Show the whole plan'}
        </button>
      </p>
    {/if}
  {/if}
</section>

<style>
  section {
    gap: 8px;
    padding: 10px 12px;
  }
</style>

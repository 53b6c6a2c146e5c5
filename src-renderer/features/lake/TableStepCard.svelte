<!-- @component One table that a lake's plan changes or is blocked by, and what became of it. -->
<script lang="ts">
  import { errorTitles } from '../../../src-main/contract/errors';
  import { partsOf } from '../../../src-main/contract/hints';
  import type { TableStep } from '../../../src-main/contract/lake';
  import {
    fateLabels,
    fateOf,
    runsNote,
    stateLabels,
    type TableFate,
  } from '../../../src-main/contract/lake-text';
  import { takenAway } from '../../../src-main/contract/plan-text';
  import { plural } from '../../../src-main/contract/text';
  import { tableHandlers } from '../../state/hint-handlers';
  import { addressKey, workspace } from '../../state/workspace.svelte';
  import { oneLine, qualifiedName } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import ErrorText from '../../ui/ErrorText.svelte';
  import Field from '../../ui/Field.svelte';
  import { handleHints } from '../../ui/hint-buttons';
  import type { Tone } from '../../ui/types';
  import PlanBody from '../plan/PlanBody.svelte';
  import Risks from '../plan/Risks.svelte';
  import UndoneCommits from '../plan/UndoneCommits.svelte';
  import FormatBadge from '../table/FormatBadge.svelte';
  import type { LakeReview } from './review.svelte';

  interface Props {
    review: LakeReview;
    step: TableStep;
    storeFlags: string[] | undefined;
    /** Leads to the plan's choice for conflicts. */
    onpolicy: () => void;
  }
  const { review, step, storeFlags, onpolicy }: Props = $props();

  const TONES: Record<TableFate, Tone> = {
    committed: 'success',
    partly: 'warning',
    conflicted: 'warning',
    refused: 'danger',
    unknown: 'danger',
    skipped: 'neutral',
  };
  let isOpen = $state(false);
  let card = $state<HTMLElement>();

  const name = $derived(qualifiedName(step));
  const { request } = $derived(review);
  const isChosen = $derived(review.isChosen(step));
  const isSettled = $derived(review.outcomes !== null || review.commit.running);
  const outcomes = $derived(review.outcomes?.[addressKey(step.address)]);
  const changing = $derived(step.state === 'changes' ? step : undefined);
  const runs = $derived(changing && runsNote(changing));
  const ending = $derived(outcomes && fateOf(outcomes, changing?.plan.undoes?.versionNoun));
  const undo = $derived(outcomes?.findLast((one) => one.outcome === 'committed')?.undo);
  const keys = $derived(request?.kind === 'revert' ? (request.keys ?? []) : []);
  const key = $derived(keys.flatMap(({ table, column }) => (table === name ? column : [])));
  const mayNeedKey = $derived(
    step.state !== 'blocked' ||
      step.intent !== null ||
      key.length > 0 ||
      partsOf(step.error).some((part) => typeof part === 'object' && 'option' in part),
  );

  handleHints({
    ...tableHandlers(() => step.address),
    key: () => card?.querySelector<HTMLElement>('[name="key"]')?.focus(),
    onConflict() {
      if (step.state === 'blocked' && step.intent) workspace.review(step.address, step.intent);
      else onpolicy();
    },
  });

  function setKey(text: string): void {
    const columns = text.split(',').flatMap((column) => column.trim() || []);
    if (request?.kind !== 'revert' || columns.join() === key.join()) return;
    const others = keys.filter(({ table }) => table !== name);
    review.replan({
      ...request,
      keys: [...others, ...columns.map((column) => ({ table: name, column }))],
    });
  }
</script>

<section class="card lines" aria-label={name} bind:this={card}>
  <header class="row spaced">
    <label class="row spaced">
      {#if !review.outcomes}
        <input
          type="checkbox"
          disabled={isSettled}
          bind:checked={() => isChosen, (value) => review.choose(step, value)}
        />
      {/if}
      <strong class="truncate">{oneLine(name)}</strong>
    </label>
    <FormatBadge format={step.format} />
    <span class="grow"></span>
    {#if request?.kind === 'revert' && isChosen && !isSettled && mayNeedKey}
      <div class="key row">
        <Field
          label="Key"
          name="key"
          mono
          placeholder="Columns that tell rows apart"
          value={key.join(', ')}
          onenter={setKey}
        />
      </div>
    {/if}
    {#if ending}
      {#if undo}
        <button type="button" class="link" onclick={() => workspace.review(step.address, undo)}>
          Undo its last commit…
        </button>
      {/if}
      <button
        type="button"
        class="link"
        onclick={() => workspace.showTable(step.address, 'history')}
      >
        Show its history
      </button>
      <Badge tone={TONES[ending.fate]}>{fateLabels[ending.fate]}</Badge>
    {:else if !isChosen}<Badge>Left out</Badge>
    {:else}
      <Badge tone={step.state === 'blocked' ? 'danger' : 'accent'}>{stateLabels[step.state]}</Badge>
    {/if}
  </header>
  {#if ending}
    {#if changing}<p class="muted wrap">{runs ?? changing.plan.title}</p>{/if}
    {#if ending.detail}<p class="wrap">{ending.detail}</p>{/if}
  {:else if isChosen && step.state === 'blocked'}
    {const { address, intent, error } = $derived(step)}
    <Banner tone="danger" inset>
      <strong>{errorTitles[error.code]}</strong>
      <ErrorText {error} />
      {#snippet actions()}
        {#if intent}
          <Button onclick={() => workspace.review(address, intent)}>Review by itself…</Button>
        {:else}
          <Button onclick={() => workspace.showTable(address, 'history')}>Show its history</Button>
        {/if}
      {/snippet}
    </Banner>
  {:else if isChosen && step.state === 'changes'}
    {const { plan, followUps, remark } = $derived(step)}
    {#if runs}<p class="muted">{runs} The first:</p>{/if}
    {#if isOpen}
      <PlanBody {plan} {storeFlags} />
    {:else}
      {const losses = $derived(takenAway(plan))}
      <p class="wrap">{plan.summary}</p>
      {#if losses.length > 0}
        <p><strong class="toned" data-tone="danger">Takes away</strong> {losses.join('; ')}</p>
      {/if}
      <Risks risks={plan.risks} only="shown" />
      {#if plan.undoes}<UndoneCommits undoes={plan.undoes} />{/if}
    {/if}
    {#each followUps as { undoes, risks }, index (index)}
      <p class="muted">
        Then {plural(undoes.commits.length, 'older commit')} of the job, in a revert of its own:
      </p>
      <Risks {risks} only="shown" />
      <UndoneCommits {undoes} />
    {/each}
    {#if remark}<Banner tone="warning" inset>{remark}</Banner>{/if}
    <p>
      <button type="button" class="link" aria-expanded={isOpen} onclick={() => (isOpen = !isOpen)}>
        {isOpen ? 'Show less' : 'Show the whole plan'}
      </button>
    </p>
  {/if}
</section>

<style>
  section {
    gap: 8px;
    padding: 10px 12px;
  }
  .key {
    flex: 0 1 230px;
  }
  .key :global(.labelled) {
    grid-template-columns: auto 1fr;
    align-items: center;
    gap: 6px;
  }
</style>

<!-- @component One table that a lake's plan changes or is blocked by, and what became of it. -->
<script lang="ts">
  import { errorTitles } from '../../../src-main/contract/errors';
  import { partsOf } from '../../../src-main/contract/hints';
  import type { TableStep } from '../../../src-main/contract/lake';
  import { runsNote, stateLabels } from '../../../src-main/contract/lake-text';
  import { plural } from '../../../src-main/contract/text';
  import { tableHandlers } from '../../state/hint-handlers';
  import { workspace } from '../../state/workspace.svelte';
  import { oneLine, qualifiedName } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import ErrorText from '../../ui/ErrorText.svelte';
  import Field from '../../ui/Field.svelte';
  import { handleHints } from '../../ui/hint-buttons';
  import Risks from '../plan/Risks.svelte';
  import StepCard from '../plan/StepCard.svelte';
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

  let card = $state<HTMLElement>();

  const name = $derived(qualifiedName(step));
  const { request, isSettled } = $derived(review);
  const isChosen = $derived(review.isChosen(step));
  const changing = $derived(step.state === 'changes' ? step : undefined);
  const runs = $derived(changing && runsNote(changing));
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

<StepCard
  steps={review}
  {name}
  address={step.address}
  plan={isChosen ? changing?.plan : undefined}
  lead={runs && `${runs} The first:`}
  subject={runs}
  versionNoun={changing?.plan.undoes?.versionNoun}
  {storeFlags}
  bind:card
>
  {#snippet heading()}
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
  {/snippet}
  {#snippet status()}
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
    {#if isChosen}
      <Badge tone={step.state === 'blocked' ? 'danger' : 'accent'}>{stateLabels[step.state]}</Badge>
    {:else}<Badge>Left out</Badge>{/if}
  {/snippet}
  {#if isChosen && step.state === 'blocked'}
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
  {:else if isChosen && changing}
    {const { followUps, remark } = $derived(changing)}
    {#each followUps as { undoes, risks }, index (index)}
      <p class="muted">
        Then {plural(undoes.commits.length, 'older commit')} of the job, in a revert of its own:
      </p>
      <Risks {risks} only="shown" />
      <UndoneCommits {undoes} />
    {/each}
    {#if remark}<Banner tone="warning" inset>{remark}</Banner>{/if}
  {/if}
</StepCard>

<style>
  .key {
    flex: 0 1 230px;
  }
  .key :global(.labelled) {
    grid-template-columns: auto 1fr;
    align-items: center;
    gap: 6px;
  }
</style>

<!-- @component The review of a plan for many tables, and then each table's outcome. -->
<script lang="ts">
  import type { TableStep } from '../../../src-main/contract/lake';
  import {
    atomicity,
    isChanging,
    lakeCommandLine,
    lakePlanTitle,
    stateLabels,
    stateTally,
  } from '../../../src-main/contract/lake-text';
  import type { conflictPolicies } from '../../../src-main/contract/row-undo';
  import { listed, plural } from '../../../src-main/contract/text';
  import { addressKey } from '../../state/workspace.svelte';
  import { oneLine, qualifiedName } from '../../text/names';
  import { exactTime } from '../../text/time';
  import Badge from '../../ui/Badge.svelte';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import Choices from '../../ui/Choices.svelte';
  import ErrorBanner from '../../ui/ErrorBanner.svelte';
  import Loadable from '../../ui/Loadable.svelte';
  import Page from '../../ui/Page.svelte';
  import Section from '../../ui/Section.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { connectionOf, lockOn } from '../connections/status.svelte';
  import WriteGate from '../connections/WriteGate.svelte';
  import EquivalentCommand from '../plan/EquivalentCommand.svelte';
  import StepsActions from '../plan/StepsActions.svelte';
  import StepsOutcome from '../plan/StepsOutcome.svelte';
  import type { LakeReview } from './review.svelte';
  import TableStepCard from './TableStepCard.svelte';

  const { review }: { review: LakeReview } = $props();

  type Policy = (typeof conflictPolicies)[number];
  const POLICIES: Record<Policy, string> = {
    refuse: 'Refuse',
    keep: 'Keep later values',
    override: 'Take old values',
  };
  const MOST_NAMED = 6;
  let policies = $state<HTMLElement>();

  const { request, chosen, outcomes, isSettled } = $derived(review);
  const isLeft = (step: TableStep) => step.state !== 'changes' && step.state !== 'blocked';
  const steps = $derived(review.plan.value?.tables ?? []);
  /** What needs the user comes first: a blocked table, or the one at which the commits stopped. */
  function rankOf(step: TableStep): number {
    if (!outcomes) return step.state === 'blocked' ? 0 : 1;
    return review.rankOf(step.address);
  }
  const cards = $derived(
    steps.filter((step) => !isLeft(step)).sort((left, right) => rankOf(left) - rankOf(right)),
  );
  const blocked = $derived(chosen?.tables.filter(({ state }) => state === 'blocked') ?? []);
  const left = $derived(steps.filter(isLeft));
  const connection = connectionOf(() => chosen?.tables.find(isChanging)?.address);
  const storeFlags = $derived(connection.value?.flags);
  const refusal = $derived(review.lacking ?? lockOn(connection.value));
  const subject = $derived.by(() => {
    if (!request) return '';
    if (request.kind === 'restore') return `Restore the lake to ${exactTime(request.to)}`;
    return `Revert the commits of ${oneLine(request.writer)}`;
  });

  function leaveOutBlocked(): void {
    for (const step of blocked) review.choose(step, false);
  }
</script>

<Loadable task={review.plan} label="Planning, and checking every table">
  {#snippet children(plan)}
    {const shown = $derived(chosen ?? plan)}
    {const landing = $derived(atomicity(shown))}
    {const only = $derived(review.acceptsProblems ? ['*'] : undefined)}
    {const command = $derived(
      lakeCommandLine({ ...review.scope, only, except: review.except }, plan.request, storeFlags),
    )}
    <Page aria-label="Plan for the lake" maxWidth="900px">
      <div>
        <h2 class="wrap">{subject}</h2>
        <p class="muted">
          {#if plan.request.kind === 'revert'}
            From {exactTime(plan.request.since)}{plan.request.until
              ? ` to ${exactTime(plan.request.until)}`
              : ' on'}.
          {/if}
          {#if !outcomes}{stateTally(shown)}{/if}
        </p>
      </div>
      <StepsOutcome steps={review} {landing} words={{ did: 'went back', state: 'back' }} />
      {#each plan.problems as error, index (index)}<ErrorBanner
          {error}
          tone="warning"
          inset
        />{/each}
      {#if !isSettled}
        <WriteGate connection={connection.value} />
        {#if plan.problems.length > 0}
          <label class="row">
            <input type="checkbox" bind:checked={review.acceptsProblems} />
            Go on without the places that could not be listed.
          </label>
        {/if}
        {#if request?.kind === 'revert'}
          <div class="row spaced" bind:this={policies}>
            <span class="muted">Where others have since changed the same cells</span>
            <Choices
              label="Conflicts"
              choices={POLICIES}
              bind:value={
                () => request.onConflict ?? 'refuse',
                (onConflict: Policy) => review.replan({ ...request, onConflict })
              }
            />
          </div>
        {:else if request && (request.again ?? left.some((step) => step.state === 'undone' && step.remark))}
          <label class="row">
            <input
              type="checkbox"
              bind:checked={
                () => request.again ?? false, (again) => review.replan({ ...request, again })
              }
            />
            Also restore the tables that went back before, and were written since.
          </label>
        {/if}
      {/if}
      {#if blocked.length > 0 && !isSettled}
        <Banner tone="warning" inset>
          Nothing is applied while {listed(
            blocked.slice(0, MOST_NAMED).map((step) => oneLine(qualifiedName(step))),
          )}{blocked.length > MOST_NAMED ? ', and more,' : ''} cannot go back.
          {#snippet actions()}
            <Button onclick={leaveOutBlocked}>Leave out {plural(blocked.length, 'table')}</Button>
          {/snippet}
        </Banner>
      {/if}
      {#each cards as step (addressKey(step.address))}<TableStepCard
          {review}
          {step}
          {storeFlags}
          onpolicy={() => policies?.querySelector<HTMLElement>('[aria-checked="true"]')?.focus()}
        />{/each}
      {#if left.length > 0}
        <Section title="Left as they are" detail={plural(left.length, 'table')}>
          <Sheet items={left}>
            {#snippet row(step)}
              <td class="nowrap">{oneLine(qualifiedName(step))}</td>
              <td><Badge>{stateLabels[step.state]}</Badge></td>
              <td class="reason muted">
                {step.reason}
                {#if step.remark}<span class="toned" data-tone="warning">{step.remark}</span>{/if}
              </td>
            {/snippet}
          </Sheet>
        </Section>
      {/if}
      <EquivalentCommand {command} />
    </Page>
  {/snippet}
</Loadable>
<StepsActions
  steps={review}
  subject={chosen}
  {refusal}
  back="Back to the timeline"
  onclose={() => review.close()}
  onreplan={() => review.replan()}
  oncommit={() => review.apply()}
>
  {chosen ? lakePlanTitle(chosen) : 'Apply'}
</StepsActions>

<style>
  .reason {
    width: 70%;
  }
</style>

<script lang="ts">
  import { onDestroy, untrack } from 'svelte';
  import { isCreationIntent } from '../../../src-main/contract/imports';
  import { isChoreIntent } from '../../../src-main/contract/maintenance';
  import { runsOnSpark } from '../../../src-main/contract/spark';
  import { upgradesOf } from '../../../src-main/contract/schema-edits';
  import { workspace, type PlanSource } from '../../app/workspace.svelte';
  import { host } from '../../calls/host';
  import { query } from '../../calls/query.svelte';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import Dialog from '../../ui/Dialog.svelte';
  import ErrorText from '../../ui/ErrorText.svelte';
  import { Download } from '../../ui/icons';
  import Loadable from '../../ui/Loadable.svelte';
  import Waiting from '../../ui/Waiting.svelte';
  import { watchFork } from '../conflicts/live.svelte';
  import LiveFork from '../conflicts/LiveFork.svelte';
  import { repairConsent } from '../doctor/consent';
  import { connectionOf } from '../connections/status.svelte';
  import WriteGate from '../connections/WriteGate.svelte';
  import { cleanupConsent } from '../maintenance/consent';
  import UpgradeConsent from '../schema/UpgradeConsent.svelte';
  import PlanBody from './PlanBody.svelte';
  import { Review } from './review.svelte';
  import SetbackNotice from './SetbackNotice.svelte';

  const { source, onclose }: { source: PlanSource; onclose: () => void } = $props();

  const review = new Review(untrack(() => source));
  const { address } = review;
  const { intent, setback, committing } = $derived(review);
  const table = query('table.info', () => (intent.kind === 'restore' ? { address } : null));
  // A repair starts from a table that cannot be read, so it has no base to judge commits by.
  const live = watchFork(() => {
    const { value: plan, running } = review.plan;
    const hasBase = !isChoreIntent(intent) && !isCreationIntent(intent);
    const isOpen = plan && !plan.repair && hasBase && !running && setback?.outcome !== 'unknown';
    return isOpen && !committing
      ? { address, intent: plan.intent, baseToken: plan.baseToken }
      : null;
  });
  const lost = $derived(setback?.outcome === 'conflicted' ? setback.fork : undefined);
  const fork = $derived(live.fork?.verdict === 'conflict' ? live.fork : (lost ?? live.fork));
  const isStale = $derived(setback !== null || fork?.verdict === 'conflict');
  // A browser cannot cancel a call and still hear how it ended.
  const canStop = $derived(
    Boolean(host.desktop && (review.plan.value?.work ?? review.plan.value?.cleanup)),
  );
  const waiting = $derived(
    committing ? `The commit is under way${canStop ? '' : ', and cannot be stopped'}.` : undefined,
  );
  const notReady = $derived(
    waiting ?? (review.ready && !isStale ? undefined : 'There is no current plan.'),
  );
  const consent = $derived(
    review.plan.value && (repairConsent(review.plan.value) ?? cleanupConsent(review.plan.value)),
  );
  let agreedTo = $state.raw<unknown>();
  const unconfirmed = $derived(
    consent && agreedTo !== review.plan.value ? 'Confirm the statement above first.' : undefined,
  );
  const connection = connectionOf(() => address);
  const locked = $derived(
    connection.value?.writable === false ? 'The connection is read-only.' : undefined,
  );
  const upgrades = $derived(upgradesOf(review.plan.value ?? { risks: [] }));
  const unagreed = $derived(
    upgrades.length > 0 && !review.upgradeProtocol
      ? 'Agree to the protocol upgrade first.'
      : undefined,
  );

  onDestroy(() => review.plan.reset());

  async function apply(): Promise<void> {
    if (await review.apply()) onclose();
  }
</script>

<Dialog title="Review the plan" width={680} locked={committing} {onclose}>
  {#if setback && !lost}<SetbackNotice {setback} />{/if}
  <LiveFork {fork} title={review.plan.value?.title ?? 'Your plan'} />
  {#if upgrades.length > 0 && !isStale}<UpgradeConsent
      {upgrades}
      bind:agreed={review.upgradeProtocol}
    />{/if}
  <div class={['plan fill', { stale: isStale }]}>
    <Loadable task={review.plan} label="Planning, and checking files">
      {#snippet children(plan)}<PlanBody {plan} storeFlags={connection.value?.flags} />{/snippet}
    </Loadable>
  </div>
  <WriteGate connection={connection.value} />
  {#if review.saving.value}<Banner tone="success" inset>
      Saved to {review.saving.value}
    </Banner>{:else if review.saving.error}<Banner tone="danger" inset>
      <ErrorText error={review.saving.error} />
    </Banner>{/if}
  {#if consent && !setback}
    <label class="row">
      <input
        type="checkbox"
        checked={!unconfirmed}
        onchange={({ currentTarget }) => (agreedTo = currentTarget.checked && review.plan.value)}
      />
      <strong>{consent}</strong>
    </label>
  {/if}
  {#snippet footer()}
    <div class="grow row options">
      {#if committing}
        <Waiting
          label="Committing"
          progress={review.progress}
          oncancel={canStop ? () => review.stop() : undefined}
        />
      {:else}
        <Button icon={Download} refusal={notReady} onclick={() => review.save()}>Save plan…</Button>
        {#if runsOnSpark(intent)}
          <Button
            onclick={() =>
              (workspace.dialog = {
                name: 'spark',
                address,
                intent,
                baseToken: review.plan.value?.baseToken,
              })}
          >
            Spark…
          </Button>
        {/if}
        {#if intent.kind === 'restore' && table.value?.traits.optionalSchemaRestore}
          <label class="row" title="Also brings back dropped columns, with their values">
            <input
              type="checkbox"
              checked={intent.withSchema ?? false}
              onchange={({ currentTarget }) =>
                review.replan({ ...intent, withSchema: currentTarget.checked })}
            />
            With schema
          </label>
        {/if}
      {/if}
    </div>
    <Button data-initial-focus refusal={waiting} onclick={onclose}>
      {fork?.verdict === 'conflict' ? 'Discard' : setback ? 'Close' : 'Cancel'}
    </Button>
    {#if isStale}
      <Button variant="primary" onclick={() => review.replan()}>Plan again</Button>
    {:else}
      <Button
        variant="primary"
        refusal={notReady ?? locked ?? unconfirmed ?? unagreed}
        onclick={apply}
      >
        <span class="action truncate">{review.plan.value?.title ?? 'Apply'}</span>
      </Button>
    {/if}
  {/snippet}
</Dialog>

<style>
  .plan {
    min-height: 200px;
  }
  .stale {
    opacity: 0.5;
  }
  .options {
    gap: 12px;
    white-space: nowrap;
  }
  .action {
    max-width: 290px;
  }
</style>

<!-- @component The review of a migration's commits, and then each table's outcome. -->
<script lang="ts">
  import { fails, MIGRATION_ATOMICITY } from '../../../src-main/contract/migrations';
  import { plural } from '../../../src-main/contract/text';
  import { oneLine } from '../../text/names';
  import Banner from '../../ui/Banner.svelte';
  import Capped from '../../ui/Capped.svelte';
  import Loadable from '../../ui/Loadable.svelte';
  import Page from '../../ui/Page.svelte';
  import { connectionOf, lockOn } from '../connections/status.svelte';
  import WriteGate from '../connections/WriteGate.svelte';
  import EquivalentCommand from '../plan/EquivalentCommand.svelte';
  import StepCard from '../plan/StepCard.svelte';
  import StepsActions from '../plan/StepsActions.svelte';
  import StepsOutcome from '../plan/StepsOutcome.svelte';
  import UpgradeConsent from '../plan/UpgradeConsent.svelte';
  import FormatBadge from '../table/FormatBadge.svelte';
  import { migrateCommand } from './reports';
  import type { MigrationInputs, MigrationState } from './review.svelte';

  const { migration, inputs }: { migration: MigrationState; inputs: MigrationInputs } = $props();

  const { steps, plan } = $derived(migration);
  const planned = $derived(plan.value?.steps ?? []);
  const connection = connectionOf(() => planned[0]?.address);
  const storeFlags = $derived(connection.value?.flags);
</script>

<Loadable task={plan} label="Planning, and checking every table">
  {#snippet children({ review })}
    {const errors = $derived(review.findings.filter(fails))}
    <Page aria-label="Plan for the migration" maxWidth="900px">
      <h2 class="wrap">Apply {oneLine(review.script.name)}</h2>
      <StepsOutcome
        {steps}
        landing={planned.length > 1 ? MIGRATION_ATOMICITY : null}
        words={{ did: 'changed', state: 'changed' }}
      />
      {#if errors.length > 0 && !steps.outcomes}
        <Banner tone="warning" inset>
          <strong>The review fails. With no policy, that does not stop the migration.</strong>
          <Capped items={errors} page={8}>
            {#snippet children(shown)}
              <ul class="bullets">
                {#each shown as { table, message }, index (index)}
                  <li class="wrap">{table === null ? '' : `${oneLine(table)}: `}{message}</li>
                {/each}
              </ul>
            {/snippet}
          </Capped>
        </Banner>
      {/if}
      {#if !steps.isSettled}<WriteGate connection={connection.value} />{/if}
      {#each planned.toSorted((a, b) => steps.rankOf(a.address) - steps.rankOf(b.address)) as { table, address, plan } (table)}
        {const judged = $derived(review.tables.find(({ name }) => name === table))}
        {const edits = $derived(judged?.check.edits.filter(({ changes }) => changes) ?? [])}
        <StepCard
          {steps}
          name={table}
          {address}
          {plan}
          subject={plural(edits.length, 'edit')}
          versionNoun={judged?.versionNoun}
          {storeFlags}
        >
          {#snippet heading()}
            <strong class="truncate">{oneLine(table)}</strong>
            <FormatBadge format={plan.table.format} />
          {/snippet}
          <Capped items={edits} page={12}>
            {#snippet children(shown)}
              <ul class="bullets mono" aria-label="Edits">
                {#each shown as { clause }, index (index)}<li class="wrap">
                    {oneLine(clause)}
                  </li>{/each}
              </ul>
            {/snippet}
          </Capped>
        </StepCard>
      {/each}
      {#if migration.upgrades > 0 && !steps.isSettled}
        <UpgradeConsent features={migration.upgrades} bind:checked={migration.agreesToUpgrade} />
      {/if}
      <EquivalentCommand command={migrateCommand(migration.scope, inputs, storeFlags)} />
    </Page>
  {/snippet}
</Loadable>
<StepsActions
  {steps}
  subject={plan.value}
  refusal={migration.lacking ?? lockOn(connection.value)}
  back="Back to the review"
  onclose={() => migration.review()}
  onreplan={() => migration.review('plan')}
  oncommit={() => migration.apply()}
>
  {planned.length > 0 ? `Migrate ${plural(planned.length, 'table')}` : 'Apply'}
</StepsActions>

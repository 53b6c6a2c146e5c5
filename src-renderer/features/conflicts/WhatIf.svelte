<!-- @component Two operations, judged in both orders on the table's real files. -->
<script lang="ts">
  import {
    conflictCount,
    remedyEffect,
    whatIfVerdict,
  } from '../../../src-main/contract/conflict-text';
  import type { Isolation, Scenario } from '../../../src-main/contract/conflicts';
  import { query } from '../../calls/query.svelte';
  import { getSession } from '../../state/session.svelte';
  import { capitalised } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import Button from '../../ui/Button.svelte';
  import ErrorBanner from '../../ui/ErrorBanner.svelte';
  import { CircleAlert, CircleCheck } from '../../ui/icons';
  import Loadable from '../../ui/Loadable.svelte';
  import Page from '../../ui/Page.svelte';
  import Section from '../../ui/Section.svelte';
  import ForkView from './ForkView.svelte';
  import Notes from './Notes.svelte';
  import OperationPicker from './OperationPicker.svelte';

  const session = getSession();
  let scenario = $state.raw<Scenario>({ a: { kind: 'update' }, b: { kind: 'append' } });
  const outcome = query('conflicts.whatIf', () => ({ address: session.address, scenario }));
  /** Kept while a mistyped predicate leaves no result. */
  let levels = $state.raw<Isolation[]>([]);
  $effect.pre(() => {
    if (outcome.value) levels = outcome.value.isolationLevels;
  });

  const change = (part: Partial<Scenario>) => (scenario = { ...scenario, ...part });
</script>

<div class="setup padded strip">
  <OperationPicker name="A" operation={scenario.a} onchange={(a) => change({ a })} />
  <OperationPicker name="B" operation={scenario.b} onchange={(b) => change({ b })} />
  <div class="row settings">
    <label class="row">
      <span class="muted">Isolation</span>
      <select
        class="field"
        bind:value={
          () => scenario.isolation ?? null, (level) => change({ isolation: level ?? undefined })
        }
      >
        <option value={null}>As the table sets it</option>
        {#each levels as level (level)}<option value={level}>{capitalised(level)}</option>{/each}
      </select>
    </label>
    <label class="row">
      <span class="muted">Changed rows</span>
      <select
        class="field"
        bind:value={
          () => scenario.deletionVectors ?? null,
          (marks) => change({ deletionVectors: marks ?? undefined })
        }
      >
        <option value={null}>As the table sets it</option>
        <option value={false}>Rewrite their files</option>
        <option value={true}>Mark as deleted</option>
      </select>
    </label>
  </div>
</div>
<Loadable task={outcome} label="Trying both orders">
  {#snippet failed(error)}<ErrorBanner {error} />{/snippet}
  {#snippet children(result)}
    {const clashes = $derived(conflictCount(result) > 0)}
    {const Glyph = $derived(clashes ? CircleAlert : CircleCheck)}
    <Page>
      <h2 class="row toned" data-tone={clashes ? 'danger' : 'success'} aria-live="polite">
        <Glyph />{whatIfVerdict(result)}
      </h2>
      {#if result.remedies.length > 0}
        <ul aria-label="What would avoid it">
          {#each result.remedies as remedy (remedy.title)}
            {const helps = $derived(remedy.conflictsLeft < conflictCount(result))}
            <li class="row">
              <span class="effect row">
                <Badge
                  tone={remedy.conflictsLeft === 0 ? 'success' : helps ? 'warning' : 'neutral'}
                >
                  {remedyEffect(remedy, result)}
                </Badge>
              </span>
              <p class="grow">
                <strong>{remedy.title}.</strong> <span class="muted">{remedy.detail}</span>
              </p>
              <Button
                aria-label="Try it: {remedy.title}"
                onclick={() => (scenario = remedy.scenario)}
              >
                Try it
              </Button>
            </li>
          {/each}
        </ul>
      {/if}
      <div class="orders">
        <Section title="If A commits first" card>
          <ForkView fork={result.aFirst} title="B: {result.titles.b}" ourName="B" theirName="A" />
        </Section>
        <Section title="If B commits first" card>
          <ForkView fork={result.bFirst} title="A: {result.titles.a}" ourName="A" theirName="B" />
        </Section>
      </div>
      <Notes
        notes={[
          ...result.notes,
          'Nothing is written. A file counts as changed if its statistics allow a matching row.',
        ]}
      />
    </Page>
  {/snippet}
</Loadable>

<style>
  .setup,
  .orders {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(max(330px, 40%), 1fr));
    gap: 8px 16px;
  }

  .settings {
    grid-column: 1 / -1;
    flex-wrap: wrap;
    gap: 6px 16px;
  }
  li {
    gap: 10px;
    padding: 3px 0;
  }
  .effect {
    flex: 0 0 112px;
  }
</style>

<script lang="ts">
  import { raceOutcome } from '../../../src-main/contract/conflict-text';
  import { query } from '../../calls/query.svelte';
  import { ignoreRevisions } from '../../calls/scope';
  import { getSession } from '../../state/session.svelte';
  import { capitalised } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import Loadable from '../../ui/Loadable.svelte';
  import Page from '../../ui/Page.svelte';
  import ForkView from './ForkView.svelte';
  import { commitTitle } from './labels';
  import Notes from './Notes.svelte';

  const { version }: { version: string } = $props();

  ignoreRevisions();
  const session = getSession();
  const race = query('conflicts.race', () => ({ address: session.address, version }));
</script>

<Loadable task={race} label="Replaying the race">
  {#snippet children({ commit, fork, explanation, notes })}
    {const name = $derived(capitalised(session.name(commit.version)))}
    <Page aria-label="Race">
      <header>
        <div class="row">
          <h2 class="grow truncate">{name}</h2>
          <Badge tone={commit.passed > 0 ? 'accent' : fork ? 'danger' : 'neutral'}>
            {raceOutcome(commit)}
          </Badge>
        </div>
        <p class="muted wrap">{commitTitle(commit)}</p>
      </header>
      <p>{explanation}</p>
      <Notes {notes} />
      {#if fork}
        {#key commit.id}
          <ForkView
            {fork}
            title={commit.writer ?? commit.operation}
            ourName={commit.passed > 0 ? name : 'First try'}
          />
        {/key}
      {/if}
    </Page>
  {/snippet}
</Loadable>

<style>
  h2 {
    font-size: 14px;
  }
</style>

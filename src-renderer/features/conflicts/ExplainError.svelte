<!-- @component From another engine's exception to the commit that caused it. -->
<script lang="ts">
  import { partitionName, suspectsTitle } from '../../../src-main/contract/conflict-text';
  import {
    errorTitles,
    type CommitLabel,
    type SimulatedOperation,
  } from '../../../src-main/contract/conflicts';
  import { query } from '../../calls/query.svelte';
  import { steady } from '../../calls/scope';
  import { getSession } from '../../state/session.svelte';
  import { capitalised, oneLine } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import ErrorBanner from '../../ui/ErrorBanner.svelte';
  import Loadable from '../../ui/Loadable.svelte';
  import Page from '../../ui/Page.svelte';
  import PathText from '../../ui/PathText.svelte';
  import Section from '../../ui/Section.svelte';
  import Time from '../../ui/Time.svelte';
  import { GitCompareArrows, Search } from '../../ui/icons';
  import FileMarks from './FileMarks.svelte';
  import Notes from './Notes.svelte';
  import OperationPicker from './OperationPicker.svelte';
  import Restarts from './Restarts.svelte';
  import { commitTitle } from './labels';

  const { onshow }: { onshow: (version: string) => void } = $props();

  const MOST_PARTITIONS = 6;
  const session = getSession();
  let text = $state('');
  let job = $state.raw<SimulatedOperation>();
  const explained = query(
    'conflicts.explain',
    () => (text.trim() ? { address: session.address, text, job } : null),
    steady,
  );
</script>

{#snippet commitLine(commit: CommitLabel)}
  {const version = $derived(commit.version)}
  <div class="row line">
    {#if version !== null}<strong title={version}>{capitalised(session.name(version))}</strong>{/if}
    <span class="grow truncate">{commitTitle(commit)}</span>
    {#if commit.timestamp}<span class="muted"><Time iso={commit.timestamp} /></span>{/if}
    {#if version !== null}
      <Button icon={GitCompareArrows} onclick={() => onshow(version)}>Show in races</Button>
    {/if}
  </div>
{/snippet}

<div class="padded strip">
  <textarea
    class="field mono"
    aria-label="Exception"
    placeholder="Paste an exception from Spark, a Spark stream, delta-rs or PyIceberg"
    spellcheck="false"
    bind:value={text}></textarea>
  <div class="row job">
    <label class="row">
      <input
        type="checkbox"
        checked={job !== undefined}
        onchange={() => (job = job ? undefined : { kind: 'overwrite' })}
      />
      Say what the job did
    </label>
    {#if job}
      <div class="grow">
        <OperationPicker name="the job" isBare operation={job} onchange={(next) => (job = next)} />
      </div>
    {/if}
  </div>
</div>
<Loadable task={explained} label="Looking for the commit">
  {#snippet idle()}
    <Empty icon={Search} title="Which commit stopped your job or stream?">
      Paste its exception above, with any “Caused by” lines. It is read on this machine and goes
      nowhere.
    </Empty>
  {/snippet}
  {#snippet failed(error)}<ErrorBanner {error} tone="warning" />{/snippet}
  {#snippet children(result)}
    {const { engine, rule, explanation, advice, winner, basis, files, alternatives } =
      $derived(result)}
    <Page maxWidth="760px">
      <div class="row">
        <h2>{errorTitles[rule]}</h2>
        <Badge>{engine}</Badge>
      </div>
      <p>{explanation}</p>
      <Section title={suspectsTitle(result)} card>
        <Notes notes={[basis]} />
        {#each winner ? [winner, ...alternatives] : [] as commit (commit.id)}
          <div class="suspect lines">
            {@render commitLine(commit)}
            {#if commit.change}
              <p>{commit.change.summary}.</p>
              {#each commit.change.partitions.slice(0, MOST_PARTITIONS) as use (use.name)}
                <div class="row line">
                  <code>{oneLine(partitionName(use.name))}</code><FileMarks {use} />
                </div>
              {/each}
            {/if}
          </div>
        {/each}
        {#each files as path (path)}<PathText {path} />{/each}
      </Section>
      {#if result.restarts?.length}<Restarts restarts={result.restarts} />{/if}
      <Section title="What to do"><p>{advice}</p></Section>
    </Page>
  {/snippet}
</Loadable>

<style>
  textarea {
    height: 96px;
    max-height: 40vh;
    padding: 8px;
  }
  .job {
    gap: 12px;
    min-height: var(--control);
    margin-top: 8px;
  }
  .suspect {
    gap: 4px;
    padding-top: 8px;
    border-top: 1px solid var(--border-soft);
  }
  .line {
    gap: 10px;
  }
</style>

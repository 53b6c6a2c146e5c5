<!-- @component From another engine's exception to the commit that caused it. -->
<script lang="ts">
  import { partitionName } from '../../../src-main/contract/conflict-text';
  import { ruleTitles, type CommitLabel } from '../../../src-main/contract/conflicts';
  import { query } from '../../calls/query.svelte';
  import { steady } from '../../calls/scope';
  import { capitalised, oneLine } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import ErrorBanner from '../../ui/ErrorBanner.svelte';
  import { GitCompareArrows, Search } from '../../ui/icons';
  import Loadable from '../../ui/Loadable.svelte';
  import PathText from '../../ui/PathText.svelte';
  import { scrollable } from '../../ui/scrollable';
  import Section from '../../ui/Section.svelte';
  import Time from '../../ui/Time.svelte';
  import { getSession } from '../table/session.svelte';
  import FileMarks from './FileMarks.svelte';
  import { commitTitle } from './labels';
  import Notes from './Notes.svelte';

  const { onshow }: { onshow: (version: string) => void } = $props();

  const MOST_PARTITIONS = 6;
  const session = getSession();
  let text = $state('');
  const explained = query(
    'conflicts.explain',
    () => (text.trim() ? { address: session.address, text } : null),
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

<div class="padded paste">
  <textarea
    class="mono"
    aria-label="Exception"
    placeholder="Paste an exception from Spark, delta-rs or PyIceberg"
    spellcheck="false"
    bind:value={text}></textarea>
</div>
<Loadable task={explained} label="Looking for the winner">
  {#snippet idle()}
    <Empty icon={Search} title="Which commit stopped your job?">
      Paste its exception above, with any “Caused by” lines. It is read on this machine and goes
      nowhere.
    </Empty>
  {/snippet}
  {#snippet failed(error)}<ErrorBanner {error} tone="warning" />{/snippet}
  {#snippet children({
    engine,
    rule,
    explanation,
    advice,
    winner,
    evidence,
    basis,
    files,
    alternatives,
  })}
    <div class="scroll padded" {@attach scrollable}>
      <div class="stack answer">
        <div class="row">
          <h2>{ruleTitles[rule]}</h2>
          <Badge>{engine}</Badge>
        </div>
        <p>{explanation}</p>
        <Section title={evidence === 'inferred' ? 'Likely winner (inferred)' : 'Winner'} card>
          {#if winner}
            {@render commitLine(winner)}
            {#if winner.change}
              <p>{winner.change.summary}.</p>
              {#each winner.change.partitions.slice(0, MOST_PARTITIONS) as use (use.name)}
                <div class="row line">
                  <code>{oneLine(partitionName(use.name))}</code><FileMarks {use} />
                </div>
              {/each}
            {/if}
            {#each files as path (path)}<PathText {path} />{/each}
          {/if}
          <Notes notes={[basis]} />
        </Section>
        <Section title="What to do"><p>{advice}</p></Section>
        {#if alternatives.length > 0}
          <Section title="Others that fit">
            {#each alternatives as commit (commit.id)}{@render commitLine(commit)}{/each}
          </Section>
        {/if}
      </div>
    </div>
  {/snippet}
</Loadable>

<style>
  .paste {
    border-bottom: 1px solid var(--border);
    background: var(--panel);
  }
  textarea {
    display: block;
    width: 100%;
    height: 96px;
    max-height: 40vh;
    padding: 8px;
    border: 1px solid var(--border-strong);
    border-radius: var(--radius);
    background: var(--surface);
    color: inherit;
    resize: vertical;
  }
  .answer {
    max-width: 760px;
  }
  .line {
    gap: 10px;
  }
  h2 {
    font-size: 16px;
  }
</style>

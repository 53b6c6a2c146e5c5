<script lang="ts">
  import type { SparkResult } from '../../../src-main/contract/spark';
  import type { Refusal } from '../../calls/commit.svelte';
  import { shortVersion } from '../../text/names';
  import Banner from '../../ui/Banner.svelte';
  import Facts from '../../ui/Facts.svelte';
  import Section from '../../ui/Section.svelte';
  import CommitEffect from '../history/CommitEffect.svelte';
  import CommitFailureNotice from './CommitFailureNotice.svelte';

  const { end }: { end: SparkResult | Refusal } = $props();
</script>

{#if end.outcome === 'committed'}
  <Banner tone="success" inset>
    <strong>Spark has {end.isMarked ? 'committed' : 'finished'}.</strong>
    {end.isMarked ? 'The log shows its commit:' : 'These commits were made while it ran:'}
  </Banner>
  {#each end.commits as commit (commit.id)}
    <Section card title={commit.operation} detail={shortVersion(commit.version ?? '')}>
      <CommitEffect {commit} />
      <details>
        <summary class="muted">As Spark recorded it</summary>
        <Facts facts={commit.details} />
      </details>
    </Section>
  {/each}
{:else if end.outcome === 'unchanged'}
  <Banner tone="accent" inset>{end.message}</Banner>
{:else}
  <CommitFailureNotice failure={end} />
{/if}

<style>
  summary {
    margin: 4px 0;
  }
</style>

<script lang="ts">
  import { shortVersion } from '../../text/names';
  import Banner from '../../ui/Banner.svelte';
  import ErrorText from '../../ui/ErrorText.svelte';
  import Time from '../../ui/Time.svelte';
  import { scrollable } from '../../ui/scrollable';
  import type { CommitFailure } from './review.svelte';

  const { failure }: { failure: CommitFailure } = $props();
</script>

{#if failure.outcome === 'conflicted'}
  <Banner tone="warning" inset>
    <strong>The table has moved on, so nothing was changed.</strong>
    <p>{failure.message}</p>
    <ul aria-label="Commits that arrived" {@attach scrollable}>
      {#each failure.winners as { id, version, operation, writer, timestamp } (id)}
        <li class="row">
          {#if version !== null}<span class="mono" title={version}>
              {shortVersion(version)}
            </span>{/if}
          <span class="truncate">{operation}</span>
          <span class="grow truncate muted">{writer}</span>
          <span class="muted"><Time iso={timestamp} /></span>
        </li>
      {/each}
    </ul>
  </Banner>
{:else if failure.outcome === 'unknown'}
  <Banner tone="danger" inset>
    <strong>
      The commit may or may not have landed. Look at the history before you plan again.
    </strong>
    <p>{failure.message}</p>
    <p class="muted">{failure.hint}</p>
  </Banner>
{:else}
  <Banner tone="danger" inset>
    <strong>The plan could not be applied.</strong>
    <ErrorText error={failure.error} />
  </Banner>
{/if}

<style>
  ul {
    max-height: 110px;
    margin-top: 4px;
    overflow: auto;
  }
</style>

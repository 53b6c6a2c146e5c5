<!-- @component Why a commit is flagged. -->
<script lang="ts">
  import type { Flag } from '../../../src-main/contract/tracing';
  import { getSession } from '../../state/session.svelte';
  import { oneLine } from '../../text/names';
  import Banner from '../../ui/Banner.svelte';
  import { scrollable } from '../../ui/scrollable';

  const { flags }: { flags: Flag[] } = $props();

  const session = getSession();
</script>

{#if flags.length > 0}
  <Banner tone="warning">
    <div class="reasons" role="group" aria-label="Why it is flagged" {@attach scrollable}>
      {#each flags as { reason, column }, index (index)}
        <p>
          {reason}
          {#if column !== null}
            <button type="button" class="link" onclick={() => (session.charted = { column })}>
              Chart {oneLine(column)}
            </button>
          {/if}
        </p>
      {/each}
    </div>
  </Banner>
{/if}

<style>
  .reasons {
    max-height: 88px;
    overflow: auto;
  }
  .link {
    text-decoration: underline;
  }
</style>

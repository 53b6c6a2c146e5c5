<!-- @component Says where changes go while a branch is on screen. -->
<script lang="ts">
  import { getSession } from '../state/session.svelte';
  import { workspace } from '../state/workspace.svelte';
  import { oneLine } from '../text/names';
  import Banner from '../ui/Banner.svelte';
  import Button from '../ui/Button.svelte';
  import { GitCompareArrows } from '../ui/icons';

  const session = getSession();
  const { branch } = $derived(session);
</script>

{#if branch !== undefined}
  <Banner tone="accent">
    <strong>You are on the branch {oneLine(branch)}.</strong>
    <span>Changes to rows go to it, and reach main when you publish it.</span>
    {#snippet actions()}
      {#if workspace.view !== 'compare' || session.comparesVersions}
        <Button icon={GitCompareArrows} onclick={() => session.compareBranch(branch)}>
          Compare and publish
        </Button>
      {/if}
      <Button onclick={() => (session.picked = null)}>Back to main</Button>
    {/snippet}
  </Banner>
{/if}

<style>
  @media (width < 960px) and (height < 620px) {
    span {
      display: none;
    }
  }
</style>

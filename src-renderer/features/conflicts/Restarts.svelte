<!-- @component The ways to start a stopped stream again, each with its options and its cost. -->
<script lang="ts">
  import { checkpointName, optionCalls } from '../../../src-main/contract/conflict-text';
  import type { Restart } from '../../../src-main/contract/conflicts';
  import Badge from '../../ui/Badge.svelte';
  import CopyButton from '../../ui/CopyButton.svelte';
  import Section from '../../ui/Section.svelte';

  const { restarts }: { restarts: Restart[] } = $props();
</script>

<Section title="Ways to restart" card>
  {#each restarts as restart (restart.id)}
    {const calls = $derived(optionCalls(restart).join('\n'))}
    <div class="restart lines" role="group" aria-label={restart.title}>
      <div class="row">
        <strong class="grow wrap">{restart.title}</strong>
        {#if restart.rows.lost}<Badge tone="danger">Loses rows</Badge>
        {:else if restart.rows.lost === null}<Badge tone="warning">May lose rows</Badge>{/if}
        {#if restart.rows.repeated !== 0}<Badge tone="warning">Repeats rows</Badge>{/if}
        <Badge>{checkpointName(restart)}</Badge>
      </div>
      {#if calls}
        <div class="row options">
          <code class="grow wrap">{calls}</code>
          <CopyButton text={calls} what="the options" />
        </div>
      {/if}
      <ul>
        {#each restart.cost as sentence (sentence)}<li>{sentence}</li>{/each}
      </ul>
    </div>
  {/each}
</Section>

<style>
  .restart {
    gap: 4px;
  }
  .restart + .restart {
    padding-top: 10px;
    border-top: 1px solid var(--border-soft);
  }
  .options {
    padding: 2px 2px 2px 8px;
    border: 1px solid var(--border-soft);
    border-radius: 4px;
  }
  code {
    white-space: pre-wrap;
  }
  ul {
    margin: 0;
    padding-left: 18px;
    list-style: disc;
  }
</style>

<!-- @component The buttons below a plan for several tables. Its children name the one that commits. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import { host } from '../../calls/host';
  import Button from '../../ui/Button.svelte';
  import Waiting from '../../ui/Waiting.svelte';
  import CommitButton from './CommitButton.svelte';
  import type { StepsCommit } from './steps.svelte';

  interface Props {
    steps: StepsCommit;
    /** What a press would commit, and why it cannot. */
    subject: unknown;
    refusal: string | undefined;
    /** Names the button that closes the plan once it has an outcome. */
    back: string;
    onclose: () => void;
    onreplan: () => void;
    oncommit: () => void;
    children: Snippet;
  }
  const { steps, subject, refusal, back, onclose, onreplan, oncommit, children }: Props = $props();

  const { commit, outcomes } = $derived(steps);
  const waiting = $derived(commit.running ? 'The commits are under way.' : undefined);
</script>

<div class="actions row spaced">
  <div class="grow">
    {#if commit.running}
      <Waiting
        label="Committing"
        progress={commit.progress}
        oncancel={host.desktop ? () => commit.stop() : undefined}
      />
    {/if}
  </div>
  <Button refusal={waiting} onclick={onclose}>{outcomes ? back : 'Cancel'}</Button>
  {#if !outcomes}
    <Button refusal={waiting} onclick={onreplan}>Plan again</Button>
    <CommitButton subject={refusal ? undefined : subject} {refusal} {oncommit}>
      {@render children()}
    </CommitButton>
  {:else if !steps.isWhole}
    <Button variant={steps.fates.includes('unknown') ? 'framed' : 'primary'} onclick={onreplan}>
      Plan what is left
    </Button>
  {/if}
</div>

<style>
  .actions {
    flex: none;
    padding: 10px 16px;
    border-top: 1px solid var(--border);
  }
</style>

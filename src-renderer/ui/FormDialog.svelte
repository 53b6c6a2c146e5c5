<!-- @component A dialog that is filled in, and then submitted or cancelled. -->
<script lang="ts">
  import type { ComponentProps, Snippet } from 'svelte';
  import type { Loading } from '../calls/task.svelte';
  import Button from './Button.svelte';
  import Dialog from './Dialog.svelte';
  import Waiting from './Waiting.svelte';

  interface Props extends Omit<ComponentProps<typeof Dialog>, 'footer'> {
    /** Names the button that submits it. */
    action: string;
    /** Why it cannot be submitted yet. */
    refusal?: string | undefined;
    /** Work whose progress the footer shows. */
    work?: { task: Loading<unknown>; label: string };
    /** Starts the footer. */
    aside?: Snippet;
  }
  const { action, refusal, work, aside, onsubmit, ...dialog }: Props = $props();
</script>

<Dialog {...dialog} onsubmit={() => refusal ?? onsubmit?.()}>
  {#snippet footer()}
    <div class="grow row">
      {#if work?.task.slow}
        <Waiting label={work.label} progress={work.task.progress} />
      {:else}{@render aside?.()}{/if}
    </div>
    <Button onclick={dialog.onclose}>Cancel</Button>
    <Button type="submit" variant="primary" {refusal}>{action}</Button>
  {/snippet}
</Dialog>

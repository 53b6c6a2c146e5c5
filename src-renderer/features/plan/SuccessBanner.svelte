<script lang="ts">
  import { describeSweep } from '../../../src-main/contract/maintenance';
  import { workspace } from '../../state/workspace.svelte';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import ErrorText from '../../ui/ErrorText.svelte';
  import { Undo2, X } from '../../ui/icons';
</script>

{#if workspace.success}
  {const { title, table, address, undo, repair, cleanup } = $derived(workspace.success)}
  <Banner tone={repair?.remaining.length || cleanup?.stopped ? 'warning' : 'success'}>
    {#if repair}<strong>Done: {title}.</strong> {repair.verification}{:else if cleanup}
      <strong>{cleanup.stopped ? 'The clean-up stopped early' : `Cleaned up ${table}`}.</strong>
      {describeSweep(cleanup)}
      {#if cleanup.stopped}<ErrorText error={cleanup.stopped} />{/if}
    {:else}<strong>
        Committed to {table}:
      </strong>
      {title}{/if}
    {#snippet actions()}
      {#if undo}<Button icon={Undo2} onclick={() => workspace.review(address, undo)}>
          Undo…
        </Button>{/if}
      <Button icon={X} tip="Dismiss" onclick={() => (workspace.success = null)} />
    {/snippet}
  </Banner>
{/if}

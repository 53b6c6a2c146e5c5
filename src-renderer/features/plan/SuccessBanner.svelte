<script lang="ts">
  import { workspace } from '../../app/workspace.svelte';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import { Undo2, X } from '../../ui/icons';
</script>

{#if workspace.success}
  {const { title, table, address, undo } = $derived(workspace.success)}
  <Banner tone="success">
    <strong>Committed to {table}:</strong>
    {title}
    {#snippet actions()}
      {#if undo}<Button icon={Undo2} onclick={() => workspace.review(address, undo)}>
          Undo…
        </Button>{/if}
      <Button variant="ghost" icon={X} tip="Dismiss" onclick={() => (workspace.success = null)} />
    {/snippet}
  </Banner>
{/if}

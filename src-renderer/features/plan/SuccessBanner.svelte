<script lang="ts">
  import { workspace } from '../../app/workspace.svelte';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import { Undo2, X } from '../../ui/icons';
</script>

{#if workspace.success}
  {const { title, table, address, undo, repair } = $derived(workspace.success)}
  <Banner tone={repair?.remaining.length ? 'warning' : 'success'}>
    {#if repair}<strong>Done: {title}.</strong> {repair.verification}{:else}<strong>
        Committed to {table}:
      </strong>
      {title}{/if}
    {#snippet actions()}
      {#if undo}<Button icon={Undo2} onclick={() => workspace.review(address, undo)}>
          Undo…
        </Button>{/if}
      <Button variant="ghost" icon={X} tip="Dismiss" onclick={() => (workspace.success = null)} />
    {/snippet}
  </Banner>
{/if}

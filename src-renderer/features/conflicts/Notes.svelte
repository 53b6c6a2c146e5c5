<!-- @component What was inferred or assumed, beside the verdict that rests on it. -->
<script lang="ts">
  import { Info } from '../../ui/icons';

  const { notes }: { notes: string[] } = $props();
</script>

{#each notes as note (note)}<p class="muted"><Info /><span class="wrap">{note}</span></p>{/each}

<style>
  p {
    display: flex;
    gap: 6px;
  }
  p > :global(svg) {
    margin-top: 2px;
  }
</style>

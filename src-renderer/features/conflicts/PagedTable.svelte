<script lang="ts" generics="Item">
  import type { ComponentProps } from 'svelte';
  import Pager from '../../ui/Pager.svelte';
  import Sheet from '../../ui/Sheet.svelte';

  const { items, ...sheet }: ComponentProps<typeof Sheet<Item>> = $props();

  const PAGE = 25;
  let offset = $state(0);
  $effect.pre(() => {
    if (offset >= items.length) offset = 0;
  });
</script>

{#if items.length === 0}
  <p class="muted">None.</p>
{:else}
  <Sheet {...sheet} items={items.slice(offset, offset + PAGE)} wide />
  <Pager bind:offset limit={PAGE} total={items.length} />
{/if}

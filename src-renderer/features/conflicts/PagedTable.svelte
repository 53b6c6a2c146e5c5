<script lang="ts" generics="Item">
  import type { Snippet } from 'svelte';
  import Pager from '../../ui/Pager.svelte';
  import { scrollable } from '../../ui/scrollable';

  interface Props {
    label: string;
    headings: string[];
    items: Item[];
    /** One row's cells. */
    row: Snippet<[Item]>;
  }

  const { label, headings, items, row }: Props = $props();

  const PAGE = 25;
  let offset = $state(0);
  $effect.pre(() => {
    if (offset >= items.length) offset = 0;
  });
</script>

{#if items.length === 0}
  <p class="muted">None.</p>
{:else}
  <div class="frame" {@attach scrollable}>
    <table class="sheet" aria-label={label}>
      <thead>
        <tr>
          {#each headings as heading (heading)}<th>{heading}</th>{/each}
        </tr>
      </thead>
      <tbody>
        {#each items.slice(offset, offset + PAGE) as item, index (index)}<tr>
            {@render row(item)}
          </tr>{/each}
      </tbody>
    </table>
  </div>
  <Pager bind:offset limit={PAGE} total={items.length} />
{/if}

<style>
  .frame {
    overflow-x: auto;
    white-space: nowrap;
  }
</style>

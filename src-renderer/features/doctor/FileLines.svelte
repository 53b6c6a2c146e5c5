<!-- @component Files, each with a line of explanation, a page at a time. -->
<script lang="ts" generics="Item extends { path: string }">
  import type { Snippet } from 'svelte';
  import { count } from '../../../src-main/contract/text';
  import PathText from '../../ui/PathText.svelte';

  interface Props {
    items: Item[];
    text: (item: Item) => string;
    aside: Snippet<[Item]>;
  }

  const { items, text, aside }: Props = $props();

  let shown = $state(6);
</script>

<ul class="box">
  {#each items.slice(0, shown) as item, index (index)}
    <li>
      <div class="row">
        <span class="grow row"><PathText path={item.path} /></span>
        <span class="number">{@render aside(item)}</span>
      </div>
      <p class="muted wrap">{text(item)}</p>
    </li>
  {/each}
  {#if items.length > shown}
    <li>
      <button type="button" class="link" onclick={() => (shown += 100)}>
        Show more ({count(items.length - shown)} left)
      </button>
    </li>
  {/if}
</ul>

<style>
  ul {
    padding: 0 10px;
  }
  li {
    padding: 6px 0;
  }
  li + li {
    border-top: 1px solid var(--border-soft);
  }
</style>

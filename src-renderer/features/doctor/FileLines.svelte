<!-- @component A section of files, each with a line of explanation, a page at a time. -->
<script lang="ts" generics="Item extends { path: string }">
  import type { Snippet } from 'svelte';
  import { count, plural } from '../../../src-main/contract/text';
  import PathText from '../../ui/PathText.svelte';
  import Section from '../../ui/Section.svelte';

  interface Props {
    title: string;
    /** Says beside the title how many there are. */
    isCounted?: boolean;
    items: Item[];
    text: (item: Item) => string;
    aside: Snippet<[Item]>;
  }

  const { title, isCounted, items, text, aside }: Props = $props();

  let shown = $state(6);
</script>

{#if items.length > 0}
  <Section {title} detail={isCounted ? plural(items.length, 'file') : undefined}>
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
  </Section>
{/if}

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

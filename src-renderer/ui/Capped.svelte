<!-- @component Draws the start of a list that could be long enough to freeze the window. -->
<script lang="ts" generics="Item">
  import type { Snippet } from 'svelte';
  import { count } from '../../src-main/contract/text';
  import { firstOf } from '../text/lists';
  import SearchField from './SearchField.svelte';

  interface Props {
    items: Item[];
    /** Picks items to show even though they come late. */
    matters?: (item: Item) => boolean;
    /** With it, a long list of columns can be searched. */
    nameOf?: (item: Item) => string;
    /** How many are drawn at first, and added by each request for more. */
    page?: number;
    children: Snippet<[Item[]]>;
  }

  const { items, matters, nameOf, page = 200, children }: Props = $props();

  let pages = $state(1);
  let search = $state('');
  const isSearchable = $derived(nameOf !== undefined && items.length > page);
  const wanted = $derived(isSearchable ? search.trim().toLowerCase() : '');
  const found = $derived(
    wanted ? items.filter((item) => nameOf?.(item).toLowerCase().includes(wanted)) : items,
  );
  const shown = $derived(firstOf(found, pages * page, matters));
</script>

{#if isSearchable}
  <div class="row"><SearchField label="Find a column" bind:value={search} /></div>
{/if}
{@render children(shown)}
{#if shown.length < found.length}
  <p>
    <button type="button" class="link" onclick={() => pages++}>
      Show more ({count(found.length - shown.length)} left)
    </button>
  </p>
{:else if wanted && found.length === 0}
  <p class="muted">No column matches.</p>
{/if}

<style>
  div,
  p {
    margin: 4px 0;
  }
</style>

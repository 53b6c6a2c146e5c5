<!-- @component A plain table, with a row of cells for each item. A long one is drawn in part. -->
<script lang="ts" generics="Item">
  import type { ComponentProps, Snippet } from 'svelte';
  import Capped from './Capped.svelte';
  import { scrollable } from './scrollable';

  interface Heading {
    text?: string;
    /** Names a column that shows no text. */
    label?: string;
    width?: string;
    isNumber?: boolean;
  }

  interface Props extends Omit<ComponentProps<typeof Capped<Item>>, 'children'> {
    label?: string;
    headings?: (string | Heading)[];
    /** Columns keep their widths, whatever they hold. */
    fixed?: boolean;
    /** Cells stay on one line, and the table scrolls sideways. */
    wide?: boolean;
    maxHeight?: string;
    /** For rows that hold fields, which must stay with their item. */
    keyOf?: (item: Item) => string;
    row: Snippet<[Item]>;
  }

  const { label, headings, fixed, wide, maxHeight, keyOf, row, ...list }: Props = $props();

  const scrolls = $derived(wide ?? maxHeight !== undefined);
</script>

{#snippet heading({ text, label, width, isNumber }: Heading)}
  {#if text ?? label}
    <th scope="col" class={{ number: isNumber }} aria-label={label} style:width>{text}</th>
  {:else}<td style:width></td>{/if}
{/snippet}

<Capped {...list}>
  {#snippet children(shown)}
    <div
      class={{ scrolls, nowrap: wide }}
      style:max-height={maxHeight}
      {@attach scrolls && scrollable}
    >
      <table class="sheet" aria-label={label} style:table-layout={fixed ? 'fixed' : undefined}>
        {#if headings}
          <thead>
            <tr>
              {#each headings as one, index (index)}
                {@render heading(typeof one === 'string' ? { text: one } : one)}
              {/each}
            </tr>
          </thead>
        {/if}
        <tbody>
          {#each shown as item, index (keyOf?.(item) ?? index)}<tr>{@render row(item)}</tr>{/each}
        </tbody>
      </table>
    </div>
  {/snippet}
</Capped>

<style>
  .scrolls {
    overflow: auto;
  }
</style>

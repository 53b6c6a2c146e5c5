<!-- @component A list or tree that draws only its visible rows, with selection by pointer and keyboard. -->
<script lang="ts" generics="Item">
  import type { Snippet } from 'svelte';
  import type { ItemSource } from '../../calls/paged.svelte';
  import { clamp } from '../../text/numbers';
  import ContextMenu from '../ContextMenu.svelte';
  import Twisty from '../Twisty.svelte';
  import type { MenuEntry } from '../types';
  import { watch } from '../watch.svelte';
  import { indexesOf, revealing, sizedAxis, uniformAxis, visibleRange } from './axis';
  import { Scroller } from './scroller.svelte';

  interface Props {
    label: string;
    source: ItemSource<Item>;
    /** One for all rows, or one for each. */
    height?: number | number[];
    /** Makes it a tree. `open` is undefined for a leaf. */
    placeOf?: (item: Item) => { depth: number; open?: boolean | undefined };
    /** The row that the keyboard moves from, or -1. */
    active: number;
    isSelected?: (index: number) => boolean;
    /** False for headings. */
    isSelectable?: (item: Item) => boolean;

    menu?: (item: Item) => MenuEntry[];
    onselect: (index: number, how: { extend: boolean; clicked: boolean }) => void;
    /** Receives the keys that the list does not use. */
    onkey?: (key: string, item: Item) => void;
    row: Snippet<[Item]>;
  }

  const {
    label,
    source,
    height = 28,
    placeOf,
    active,
    isSelected,
    isSelectable,
    menu,
    onselect,
    onkey,
    row,
  }: Props = $props();

  const id = $props.id();
  const axis = $derived(
    typeof height === 'number' ? uniformAxis(source.count, height) : sizedAxis(height),
  );
  const scroller = new Scroller(() => axis.start(axis.count));
  const range = $derived(visibleRange(axis, scroller.top, scroller.height, 4));

  const activeItem = $derived(source.item(active));

  $effect(() => source.show?.(range));
  watch(
    () => source.identity,
    () => scroller.scrollTo(0),
  );

  export function reveal(index: number): void {
    if (index >= 0 && scroller.height > 0)
      scroller.scrollTo(revealing(axis, index, scroller.top, scroller.height));
  }

  /** Keeps the same rows in view after `pixels` of rows have arrived above them. */
  export function holdStill(pixels: number): void {
    if (scroller.top > 0) scroller.scrollTo(scroller.top + pixels);
  }

  function canSelect(index: number): boolean {
    const item = source.item(index);
    return item === undefined || (isSelectable?.(item) ?? true);
  }

  function nearestSelectable(target: number, direction: number): number | undefined {
    for (const step of [direction, -direction]) {
      for (let index = target; index >= 0 && index < axis.count; index += step) {
        if (canSelect(index)) return index;
      }
    }
    return undefined;
  }

  function onkeydown(event: KeyboardEvent): void {
    const page = Math.max(1, range.end - range.start - 9);
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: Infinity,
      Home: -Infinity,
    };
    const step = steps[event.key];
    if (step === undefined) {
      if (activeItem !== undefined) onkey?.(event.key, activeItem);
      return;
    }
    event.preventDefault();
    const target = clamp(active + step, 0, axis.count - 1);
    const index = nearestSelectable(target, Math.sign(step));
    if (index === undefined) return;
    onselect(index, { extend: event.shiftKey, clicked: false });
    reveal(target);
    reveal(index);
  }

  function press(event: MouseEvent, index: number): void {
    if (canSelect(index)) onselect(index, { extend: event.shiftKey, clicked: event.button === 0 });
  }
</script>

<ContextMenu entries={activeItem === undefined ? [] : (menu?.(activeItem) ?? [])}>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div
    class="list virtual scroll"
    role={placeOf ? 'tree' : 'listbox'}
    tabindex="0"
    aria-label={label}
    aria-multiselectable={isSelected ? true : undefined}
    aria-activedescendant={active >= range.start && active < range.end
      ? `${id}-${active}`
      : undefined}
    {onkeydown}
    {@attach scroller.attach}
  >
    <div style:height="{scroller.elementHeight}px">
      {#each indexesOf(range) as index (index)}
        {const item = $derived(source.item(index))}
        {const place = $derived(item === undefined ? undefined : placeOf?.(item))}
        {const selected = $derived(isSelected?.(index) ?? index === active)}
        <div
          id="{id}-{index}"
          class={['item virtual-row', { active: index === active }]}
          style:top="{scroller.place(axis.start(index))}px"
          style:height="{axis.start(index + 1) - axis.start(index)}px"
          {...canSelect(index)
            ? { role: placeOf ? 'treeitem' : 'option', 'aria-selected': selected }
            : { role: 'presentation' }}
          aria-level={place && place.depth + 1}
          aria-expanded={place?.open}
          onmousedown={(event) => press(event, index)}
        >
          {#if item === undefined}<span class="placeholder"></span>{:else}
            {#if place}<Twisty depth={place.depth} open={place.open} />{/if}
            {@render row(item)}
          {/if}
        </div>
      {/each}
    </div>
  </div>
</ContextMenu>

<style>
  .list {
    overflow: hidden auto;
    scrollbar-gutter: var(--list-gutter, auto);
  }
  .item {
    padding: 0 12px;
  }
  .item[aria-selected='false']:hover {
    background: var(--hover);
  }
  .item[aria-selected='true'] {
    background: var(--accent-soft);
  }
  .list:focus .item[aria-selected='true'] {
    box-shadow: inset 2px 0 var(--accent);
  }
  .list:focus-visible .active {
    outline: 2px solid var(--accent);
    outline-offset: -2px;
  }
</style>

<!-- @component Two panes. The side pane has a size, which the user can drag and which is remembered by `name`. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import { settings } from '../calls/settings.svelte';
  import { clamp } from '../text/numbers';

  interface Props {
    name: string;
    initial: number;
    edge?: 'left' | 'right' | 'top';
    min?: number;
    /** The largest share of the whole that the side pane may take. */
    share?: number;
    open?: boolean;
    side: Snippet;
    children: Snippet;
  }

  const {
    name,
    initial,
    edge = 'left',
    min = 160,
    share = 0.6,
    open = true,
    side,
    children,
  }: Props = $props();

  const KEY_STEPS: Record<string, number> = {
    ArrowLeft: -16,
    ArrowUp: -16,
    ArrowRight: 16,
    ArrowDown: 16,
  };
  let width = $state(0);
  let height = $state(0);
  let dragged = $state<number | null>(null);
  let origin = 0;

  const sign = $derived(edge === 'right' ? -1 : 1);
  const max = $derived(Math.round((edge === 'top' ? height : width) * share) || Infinity);
  const size = $derived(clamp(dragged ?? settings.current.paneSizes[name] ?? initial, min, max));
  const along = (event: PointerEvent) => sign * (edge === 'top' ? event.clientY : event.clientX);

  function grab(event: PointerEvent & { currentTarget: HTMLElement }): void {
    event.preventDefault();
    event.currentTarget.setPointerCapture(event.pointerId);
    origin = along(event) - size;
    dragged = size;
  }

  function release(): void {
    settings.setPaneSize(name, size);
    dragged = null;
  }

  function nudge({ key }: KeyboardEvent): void {
    const step = KEY_STEPS[key];
    if (step) settings.setPaneSize(name, clamp(size + sign * step, min, max));
  }
</script>

{#snippet pane()}
  <div class="side fill" style:flex="0 0 {size}px">{@render side()}</div>
{/snippet}

<div class="fill {edge}" bind:clientWidth={width} bind:clientHeight={height}>
  {#if open}
    {#if edge !== 'right'}{@render pane()}{/if}
    <!-- A focusable separator is ARIA's window splitter, which Svelte takes for static content. -->
    <!-- svelte-ignore a11y_no_noninteractive_tabindex, a11y_no_noninteractive_element_interactions -->
    <div
      class="handle"
      role="separator"
      tabindex="0"
      aria-label="Resize {name}"
      aria-orientation={edge === 'top' ? 'horizontal' : 'vertical'}
      aria-valuenow={size}
      aria-valuemin={min}
      aria-valuemax={max}
      onpointerdown={grab}
      onpointermove={(event) => dragged !== null && (dragged = along(event) - origin)}
      onlostpointercapture={release}
      ondblclick={() => settings.setPaneSize(name, initial)}
      onkeydown={nudge}
    ></div>
  {/if}
  <div class="main fill">{@render children()}</div>
  {#if open && edge === 'right'}{@render pane()}{/if}
</div>

<style>
  .left,
  .right {
    flex-direction: row;
  }
  .right > .main {
    order: -1;
  }
  .side,
  .main {
    overflow: hidden;
  }
  .handle {
    position: relative;
    z-index: 6;
    flex: 0 0 1px;
    background: var(--border);
    cursor: col-resize;
  }
  .handle::after {
    content: '';
    position: absolute;
    inset: 0 -3px;
  }
  .top > .handle {
    cursor: row-resize;
  }
  .top > .handle::after {
    inset: -3px 0;
  }
  .handle:is(:hover, :focus-visible) {
    outline: 1px solid var(--accent);
    background: var(--accent);
  }
</style>

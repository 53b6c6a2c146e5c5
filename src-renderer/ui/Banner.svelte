<script lang="ts">
  import type { Snippet } from 'svelte';
  import { CircleAlert, CircleCheck, Info, TriangleAlert } from './icons';

  interface Props {
    tone: 'accent' | 'success' | 'warning' | 'danger';
    /** A box among other content, where the default is a strip across a pane. */
    inset?: boolean;
    children: Snippet;
    actions?: Snippet;
  }

  const { tone, inset = false, children, actions }: Props = $props();

  const Glyph = $derived(
    { accent: Info, success: CircleCheck, warning: TriangleAlert, danger: CircleAlert }[tone],
  );
</script>

<div
  class={['banner row spaced ruled tinted', { inset }]}
  data-tone={tone}
  role={tone === 'danger' ? 'alert' : 'status'}
>
  <span class="icon toned"><Glyph /></span>
  <div class="grow text">{@render children()}</div>
  {@render actions?.()}
</div>

<style>
  .banner {
    padding: 5px 12px;
  }
  .inset {
    padding: 4px 10px;
    border: 0;
    border-radius: var(--radius);
  }
  .icon {
    display: flex;
    align-self: flex-start;
    padding: 6px 0;
  }
  .text {
    padding: 4px 0;
    overflow-wrap: anywhere;
  }
</style>

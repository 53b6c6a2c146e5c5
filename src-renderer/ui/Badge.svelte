<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { Icon } from './icons';
  import type { Tone } from './types';

  interface Props {
    tone?: Tone;
    icon?: Icon;
    title?: string | undefined;
    children: Snippet;
  }

  const { tone = 'neutral', icon: Glyph, title, children }: Props = $props();
</script>

<span class="badge tinted toned" data-tone={tone} {title}>
  {#if Glyph}<Glyph />{/if}<span class="truncate">{@render children()}</span>
</span>

<style>
  .badge {
    display: inline-flex;
    flex: none;
    align-items: center;
    gap: 3px;
    max-width: 180px;
    height: 17px;
    padding: 0 6px;
    border-radius: 9px;
    font-family: var(--font);
    font-size: 10.5px;
    font-weight: 500;
    line-height: 17px;
    --icon: 10px;
  }
</style>

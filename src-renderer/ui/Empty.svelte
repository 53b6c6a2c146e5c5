<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { Icon } from './icons';
  import { scrollable } from './scrollable';
  import type { Tone } from './types';

  interface Props {
    icon: Icon;
    title: string;
    tone?: Tone;
    children?: Snippet;
    actions?: Snippet | undefined;
  }

  const { icon: Glyph, title, tone = 'neutral', children, actions }: Props = $props();
</script>

<div class="empty scroll" role={tone === 'danger' ? 'alert' : undefined} {@attach scrollable}>
  <span class="emblem" data-tone={tone}><Glyph /></span>
  <h3>{title}</h3>
  {#if children}<div class={['text', { muted: tone !== 'danger' }]}>{@render children()}</div>{/if}
  {#if actions}<div class="row actions">{@render actions()}</div>{/if}
</div>

<style>
  .empty {
    display: flex;
    flex-direction: column;
    align-items: center;
    justify-content: safe center;
    gap: 5px;
    padding: 20px;
    text-align: center;
  }
  .emblem {
    width: 38px;
    margin-bottom: 5px;
    --icon: 18px;
  }
  h3 {
    font-size: 13px;
  }
  .text {
    display: grid;
    gap: 5px;
    max-width: 480px;
    overflow-wrap: anywhere;
  }
  .actions {
    flex-wrap: wrap;
    justify-content: center;
    margin-top: 8px;
  }
  @media (height < 620px) {
    .empty {
      padding-block: 10px;
    }
    .emblem[data-tone='neutral'] {
      display: none;
    }
  }
</style>

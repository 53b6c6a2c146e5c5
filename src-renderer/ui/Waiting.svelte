<script lang="ts">
  import type { Progress } from '../../src-main/contract/methods';

  interface Props {
    progress: Progress | null;
    label: string;
    oncancel?: () => void;
  }

  const { progress, label, oncancel }: Props = $props();
  const fraction = $derived(progress?.fraction ?? null);
</script>

<div class="waiting lines">
  <div class="row">
    <span class="grow truncate muted">{progress?.label ?? label}</span>
    {#if oncancel}<button type="button" class="link" onclick={oncancel}>Stop</button>{/if}
  </div>
  <div
    class="meter"
    data-tone="accent"
    role="progressbar"
    aria-label={label}
    aria-valuenow={fraction === null ? undefined : Math.round(fraction * 100)}
  >
    <div
      class={['bar', { unknown: fraction === null }]}
      style:width="{(fraction ?? 0.3) * 100}%"
    ></div>
  </div>
</div>

<style>
  .waiting {
    width: 240px;
    min-width: 0;
    max-width: 100%;
  }
  .meter {
    height: 3px;
  }
  .bar {
    border-radius: 2px;
    transition: width 0.2s;
  }
  .unknown {
    animation: sweep 1.2s ease-in-out infinite;
  }
  @keyframes sweep {
    from {
      translate: -100%;
    }
    to {
      translate: 340%;
    }
  }
</style>

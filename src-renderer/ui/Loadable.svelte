<!-- @component The loading, failed and ready states of one call. A value that is being replaced is dimmed. -->
<script lang="ts" generics="T">
  import type { Snippet } from 'svelte';
  import type { ErrorData } from '../../src-main/contract/errors';
  import type { Loading } from '../calls/task.svelte';
  import Failure from './Failure.svelte';
  import Waiting from './Waiting.svelte';

  interface Props {
    task: Loading<T>;
    /** What is under way, for example "Reading rows". */
    label: string;
    children: Snippet<[T]>;
    /** Shown before anything has been asked for. */
    idle?: Snippet;
    nextSteps?: Snippet;
    /** Replaces the full failure screen, where there is no room for one. */
    failed?: Snippet<[ErrorData]>;
  }

  const { task, label, children, idle, nextSteps, failed }: Props = $props();
</script>

<div class={['fill', { reserved: task.slow }]} aria-busy={task.slow}>
  {#if task.error && failed}
    {@render failed(task.error)}
  {:else if task.error}
    <Failure error={task.error} onretry={() => task.retry()} {nextSteps} />
  {:else if task.value !== undefined}
    {@render children(task.value)}
  {:else if !task.slow}
    {@render idle?.()}
  {/if}
  {#if task.slow}
    <div class="veil">
      <div class="notice">
        <Waiting {label} progress={task.progress} oncancel={() => task.cancel()} />
      </div>
    </div>
  {/if}
</div>

<style>
  .reserved {
    min-height: 64px;
  }
  .veil {
    position: absolute;
    inset: 0;
    z-index: 5;
    display: flex;
    align-items: center;
    justify-content: center;
    background: color-mix(in srgb, var(--surface) 70%, transparent);
    pointer-events: none;
    animation: appear 0.15s;
  }
  .notice {
    max-width: 100%;
    padding: 12px 16px;
    border-radius: 8px;
    background: var(--surface);
    pointer-events: auto;
  }
  @keyframes appear {
    from {
      opacity: 0;
    }
  }
</style>

<script lang="ts">
  import type { Flow } from '../../../src-main/contract/history';
  import { count } from '../../../src-main/contract/text';

  interface Props {
    flow: Flow;
    noun: string;
    named?: boolean;
    format?: (value: number | null) => string;
  }

  const { flow, noun, named = false, format = count }: Props = $props();

  const isUnknown = $derived(flow.added === null && flow.removed === null);
  /** A side that was not counted must not pass for one where nothing moved. */
  const figure = (value: number | null) => (value === null ? '?' : format(value));
</script>

{#if !isUnknown && (flow.added !== 0 || flow.removed !== 0)}
  <span class="number small" title="{noun}: {figure(flow.added)} in, {figure(flow.removed)} out">
    {#if flow.added !== 0}<span class="toned" data-tone="success">+{figure(flow.added)}</span>{/if}
    {#if flow.removed !== 0}<span class="toned" data-tone="danger">
        −{figure(flow.removed)}
      </span>{/if}
    {#if named}<span class="muted">{noun}</span>{/if}
  </span>
{/if}

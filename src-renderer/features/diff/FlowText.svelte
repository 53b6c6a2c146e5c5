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
</script>

{#if flow.added || flow.removed}
  <span class="number small" title="{noun}: {format(flow.added)} in, {format(flow.removed)} out">
    {#if flow.added}<span class="toned" data-tone="success">+{format(flow.added)}</span>{/if}
    {#if flow.removed}<span class="toned" data-tone="danger">−{format(flow.removed)}</span>{/if}
    {#if named}<span class="muted">{noun}</span>{/if}
  </span>
{/if}

<!-- @component Confines a bug in drawing to its part of the window, so that nothing half-drawn stays on screen. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import { toErrorData } from '../../src-main/contract/errors';
  import Failure from './Failure.svelte';

  const { children }: { children: Snippet } = $props();
</script>

<svelte:boundary onerror={(error) => reportError(error)}>
  {@render children()}
  {#snippet failed(error, reset)}<Failure error={toErrorData(error)} onretry={reset} />{/snippet}
</svelte:boundary>

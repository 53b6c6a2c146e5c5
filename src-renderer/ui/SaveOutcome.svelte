<script lang="ts">
  import type { Loading } from '../calls/task.svelte';
  import Banner from './Banner.svelte';
  import ErrorBanner from './ErrorBanner.svelte';

  const { saving, inset = false }: { saving: Loading<string | null>; inset?: boolean } = $props();
</script>

{#if saving.value}<Banner tone="success" {inset}>Saved to {saving.value}</Banner>{/if}
<ErrorBanner error={saving.error} {inset} />

<script lang="ts">
  import type { ErrorData } from '../../src-main/contract/errors';

  const { error }: { error: ErrorData } = $props();
</script>

<p class="wrap">{error.message}</p>
{#if error.path && !error.message.includes(error.path)}
  <p class="mono muted wrap">{error.path}</p>
{/if}
{#if error.hint}<p class="muted wrap">{error.hint}</p>{/if}

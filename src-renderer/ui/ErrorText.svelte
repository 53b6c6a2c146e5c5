<script lang="ts">
  import type { ErrorData } from '../../src-main/contract/errors';
  import HintText from './HintText.svelte';

  const { error }: { error: ErrorData } = $props();
</script>

<p class="wrap">{error.message}</p>
{#if error.path && !error.message.includes(error.path)}
  <p class="mono muted wrap">{error.path}</p>
{/if}
{#if error.hint}<p class="muted wrap"><HintText of={error} /></p>{/if}

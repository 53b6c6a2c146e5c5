<script lang="ts">
  import type { ErrorData } from '../../src-main/contract/errors';
  import { forWindow } from '../text/hints';

  const { error }: { error: ErrorData } = $props();
</script>

<p class="wrap">{error.message}</p>
{#if error.path && !error.message.includes(error.path)}
  <p class="mono muted wrap">{error.path}</p>
{/if}
{#if error.hint}<p class="muted wrap">{forWindow(error.hint)}</p>{/if}

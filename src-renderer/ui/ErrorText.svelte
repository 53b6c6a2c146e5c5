<script lang="ts">
  import type { ErrorData } from '../../src-main/contract/errors';
  import { withQuotedLine } from '../text/quoted-line';
  import HintText from './HintText.svelte';

  const { error }: { error: ErrorData } = $props();

  const { message, line } = $derived(withQuotedLine(error.message));
</script>

<p class="wrap">{message}</p>
{#if line}
  <pre class="wrap">{line.before}<mark data-tone="danger">{line.fault}</mark>{line.after}</pre>
{/if}
{#if error.path && !error.message.includes(error.path)}
  <p class="mono muted wrap">{error.path}</p>
{/if}
{#if error.hint}<p class="muted wrap"><HintText of={error} /></p>{/if}

<script lang="ts">
  import { copy } from '../text/announcer.svelte';
  import Button from './Button.svelte';
  import { Copy } from './icons';

  const { text, what }: { text: string; what: string } = $props();
</script>

<Button icon={Copy} tip="Copy {what}" onclick={() => copy(text, what)} />

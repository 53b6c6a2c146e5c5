<script lang="ts">
  import { plural } from '../../../src-main/contract/text';
  import WriteGate from '../connections/WriteGate.svelte';
  import type { Consents } from './consents.svelte';

  const { consents }: { consents: Consents } = $props();
</script>

{#snippet box(topic: 'statement' | 'upgrade', text: string, note = '')}
  <label class="row">
    <input
      type="checkbox"
      bind:checked={() => consents.has(topic), (isAgreed) => consents.set(topic, isAgreed)}
    />
    <span><strong>{text}</strong> <span class="muted">{note}</span></span>
  </label>
{/snippet}

<WriteGate connection={consents.connection.value} />
{#if consents.upgrades > 0}
  {@render box(
    'upgrade',
    `Upgrade the protocol, for ${plural(consents.upgrades, 'new feature')}.`,
    'None of the engines that it locks out uses the table.',
  )}
{/if}
{#if consents.statement}{@render box('statement', consents.statement)}{/if}

<script lang="ts">
  import WriteGate from '../connections/WriteGate.svelte';
  import type { Consents } from './consents.svelte';
  import UpgradeConsent from './UpgradeConsent.svelte';

  const { consents }: { consents: Consents } = $props();
</script>

<WriteGate connection={consents.connection.value} />
{#if consents.upgrades > 0}
  <UpgradeConsent
    features={consents.upgrades}
    bind:checked={() => consents.has('upgrade'), (isAgreed) => consents.set('upgrade', isAgreed)}
  />
{/if}
{#if consents.statement}
  <label class="row">
    <input
      type="checkbox"
      bind:checked={
        () => consents.has('statement'), (isAgreed) => consents.set('statement', isAgreed)
      }
    />
    <strong>{consents.statement}</strong>
  </label>
{/if}

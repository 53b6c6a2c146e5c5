<!-- @component The separate step in which the user agrees to a plan's protocol upgrade. -->
<script lang="ts">
  import type { Risk } from '../../../src-main/contract/plans';
  import Banner from '../../ui/Banner.svelte';

  let { upgrades, agreed = $bindable() }: { upgrades: Risk[]; agreed: boolean } = $props();
</script>

<Banner tone="warning" inset>
  {#each upgrades as { code, message } (code)}<p>{message}</p>{/each}
  <label class="row">
    <input type="checkbox" bind:checked={agreed} />
    <strong>Upgrade the protocol. Every engine on this table supports it.</strong>
  </label>
</Banner>

<style>
  p {
    margin-bottom: 6px;
  }
</style>

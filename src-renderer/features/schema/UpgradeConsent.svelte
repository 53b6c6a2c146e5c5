<!-- @component The separate step in which the user agrees to a plan's protocol upgrade. -->
<script lang="ts">
  import type { Risk } from '../../../src-main/contract/plans';
  import { plural } from '../../../src-main/contract/text';
  import Banner from '../../ui/Banner.svelte';

  let { upgrades, agreed = $bindable() }: { upgrades: Risk[]; agreed: boolean } = $props();
</script>

<Banner tone="warning" inset>
  <label class="row">
    <input type="checkbox" bind:checked={agreed} />
    <strong>Upgrade the protocol, for {plural(upgrades.length, 'new feature')}</strong>
  </label>
  <p>Tick this only if none of the engines that are locked out, below, uses the table.</p>
</Banner>

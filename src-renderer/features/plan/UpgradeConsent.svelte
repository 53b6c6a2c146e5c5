<script lang="ts">
  import { plural } from '../../../src-main/contract/text';

  let { features, checked = $bindable() }: { features: number; checked: boolean } = $props();
</script>

<label class="row">
  <input type="checkbox" name="upgradeProtocol" bind:checked />
  <span>
    <strong>Upgrade the protocol, for {plural(features, 'new feature')}.</strong>
    <span class="muted">None of the engines that it locks out uses the table.</span>
  </span>
</label>

<script lang="ts">
  import type { Upgrade } from '../../../src-main/contract/schema';
  import Banner from '../../ui/Banner.svelte';

  const { upgrade }: { upgrade: Upgrade } = $props();

  const { title, affects, locksOut } = $derived(upgrade);
</script>

<Banner tone="warning">
  <p><strong>Turning on {title}</strong> locks out {affects} that lack it.</p>
  <ul class="bullets">
    {#each locksOut as { engine, source } (engine)}<li title="Source: {source}">
        {engine}
      </li>{/each}
  </ul>
  <p>Running writes will fail, and streams may need a restart.</p>
</Banner>

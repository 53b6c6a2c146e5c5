<script lang="ts">
  import type { Fact } from '../../src-main/contract/tables';

  const { facts }: { facts: Fact[] } = $props();
</script>

<dl>
  {#each facts as { label, value }, index (index)}
    <dt class="muted wrap">{label}</dt>
    <dd class="mono wrap">{value}</dd>
  {/each}
</dl>

<style>
  dl {
    display: grid;
    grid-template-columns: fit-content(55%) minmax(0, 1fr);
    align-items: baseline;
    gap: 5px 18px;
  }
  dd {
    max-height: 160px;
    overflow: auto;
  }
</style>

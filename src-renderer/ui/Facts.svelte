<script lang="ts">
  import type { Fact } from '../../src-main/contract/tables';
  import Capped from './Capped.svelte';
  import { scrollable } from './scrollable';

  const { facts }: { facts: Fact[] } = $props();

  /** Shorter values never need to scroll. */
  const LONG = 120;
</script>

<div>
  <Capped items={facts}>
    {#snippet children(shown)}
      <dl>
        {#each shown as { label, value }, index (index)}
          <dt class="muted wrap">{label}</dt>
          <dd class="mono wrap" {@attach value.length > LONG && scrollable}>{value}</dd>
        {/each}
      </dl>
    {/snippet}
  </Capped>
</div>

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
  div {
    container-type: inline-size;
  }
  @container (width < 270px) {
    dl {
      grid-template-columns: minmax(0, 1fr);
      gap: 0;
    }
    dd:not(:last-child) {
      margin-bottom: 6px;
    }
  }
</style>

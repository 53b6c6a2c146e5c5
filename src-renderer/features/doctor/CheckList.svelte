<script lang="ts">
  import type { Check } from '../../../src-main/contract/doctor';
  import { Check as Tick, Minus, X } from '../../ui/icons';
  import Mark from '../../ui/Mark.svelte';

  const { checks }: { checks: Check[] } = $props();

  const looks = {
    passed: { label: 'Passed', tone: 'success', icon: Tick },
    failed: { label: 'Failed', tone: 'danger', icon: X },
    skipped: { label: 'Skipped', tone: 'neutral', icon: Minus },
  };
</script>

<ul>
  {#each checks as { title, outcome, detail }, index (index)}
    <li>
      <Mark {...looks[outcome]} style="height: 1lh" />
      <span class={{ muted: outcome === 'skipped' }}>{title}</span>
      <span class="detail small muted wrap">
        {outcome === 'skipped' ? `Skipped. ${detail}` : detail}
      </span>
    </li>
  {/each}
</ul>

<style>
  ul {
    display: grid;
    gap: 7px;
  }
  li {
    display: grid;
    grid-template-columns: 14px minmax(0, 1fr);
    column-gap: 7px;
  }

  .detail {
    grid-column: 2;
  }
</style>

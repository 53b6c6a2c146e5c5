<script lang="ts">
  import type { Commit } from '../../../src-main/contract/history';
  import { CircleAlert } from '../../ui/icons';
  import { categoryLooks } from './categories';

  const { commit }: { commit: Commit } = $props();

  const look = $derived(
    commit.damage
      ? { label: 'Damaged', icon: CircleAlert, tone: 'danger' }
      : categoryLooks[commit.category],
  );
</script>

<span class="emblem" data-tone={look.tone} role="img" aria-label={look.label} title={look.label}>
  <look.icon />
</span>

<style>
  span {
    width: 24px;
    border-radius: 6px;
  }
</style>

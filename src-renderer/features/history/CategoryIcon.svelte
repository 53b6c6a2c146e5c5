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

<span data-tone={look.tone} role="img" aria-label={look.label} title={look.label}>
  <look.icon />
</span>

<style>
  span {
    display: grid;
    flex: none;
    place-items: center;
    width: 24px;
    height: 24px;
    border-radius: 6px;
    background: var(--tint);
    color: var(--tone);
  }
</style>

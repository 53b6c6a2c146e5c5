<script lang="ts">
  import type { Commit } from '../../../src-main/contract/history';
  import { CircleAlert } from '../../ui/icons';
  import Mark from '../../ui/Mark.svelte';
  import { categoryLooks } from './categories';

  const { commit }: { commit: Pick<Commit, 'category'> & Partial<Commit> } = $props();

  const look = $derived(
    commit.damage
      ? { label: 'Damaged', icon: CircleAlert, tone: 'danger' }
      : categoryLooks[commit.category],
  );
</script>

<Mark {...look} class="emblem" style="width: 24px; border-radius: 6px" />

<script lang="ts">
  import type { Grade } from '../../../src-main/contract/doctor';
  import { capitalised } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import { gradeLooks } from './looks';

  const { grade }: { grade: Grade } = $props();
</script>

<Badge tone={gradeLooks[grade].tone} title={gradeLooks[grade].meaning}>{capitalised(grade)}</Badge>

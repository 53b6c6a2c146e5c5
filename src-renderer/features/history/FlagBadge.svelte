<script lang="ts">
  import type { Flag } from '../../../src-main/contract/tracing';
  import Badge from '../../ui/Badge.svelte';
  import { TriangleAlert } from '../../ui/icons';
  import { alarmOf } from './plot';

  const { flags }: { flags: Flag[] } = $props();

  const alarm = $derived(alarmOf(flags));
</script>

{#if alarm}
  <Badge
    tone={alarm.tone}
    icon={TriangleAlert}
    title={flags.map(({ reason }) => reason).join('\n')}
  >
    {alarm.label}
  </Badge>
{/if}

<script lang="ts">
  import type { FormatName } from '../../../src-main/contract/tables';
  import { capitalised } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import type { Tone } from '../../ui/types';

  const { format }: { format: FormatName } = $props();

  const tones: Record<FormatName, Tone> = { delta: 'teal', iceberg: 'violet' };
</script>

<Badge tone={tones[format]}>{capitalised(format)}</Badge>

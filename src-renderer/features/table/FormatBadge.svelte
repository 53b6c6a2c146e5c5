<script lang="ts">
  import type { FormatName } from '../../../src-main/contract/tables';
  import { capitalised } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import { formatLooks } from './formats';

  const { format }: { format: FormatName } = $props();
</script>

<Badge tone={formatLooks[format].tone}>{capitalised(format)}</Badge>

<!-- @component Stands in a plan's review while its table's connection is read-only. -->
<script lang="ts">
  import type { ConnectionStatus } from '../../../src-main/contract/connections';
  import Banner from '../../ui/Banner.svelte';
  import WriteLock from './WriteLock.svelte';

  const { connection }: { connection: ConnectionStatus | null | undefined } = $props();
</script>

{#if connection && !connection.writable}
  <Banner tone="warning" inset><WriteLock {connection} /></Banner>
{/if}

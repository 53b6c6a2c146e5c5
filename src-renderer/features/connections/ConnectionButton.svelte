<script lang="ts">
  import type { ConnectionStatus } from '../../../src-main/contract/connections';
  import { Lock, LockOpen } from '../../ui/icons';
  import Popover from '../../ui/Popover.svelte';
  import WriteLock from './WriteLock.svelte';

  const { connection }: { connection: ConnectionStatus } = $props();
</script>

<Popover variant="ghost" tip="Allow or forbid writes" icon={connection.writable ? LockOpen : Lock}>
  <strong class="toned truncate">{connection.name}</strong>
  {connection.writable ? 'Writes allowed' : 'Read-only'}
  {#snippet panel()}<div class="padded"><WriteLock {connection} /></div>{/snippet}
</Popover>

<style>
  strong {
    max-width: 160px;
  }
  div {
    width: 470px;
  }
</style>

<!-- @component Says whether a connection may write, and lets the user change that. -->
<script lang="ts">
  import { OTHER_WRITERS, type ConnectionStatus } from '../../../src-main/contract/connections';
  import { AsyncCall } from '../../calls/task.svelte';
  import Button from '../../ui/Button.svelte';
  import ErrorText from '../../ui/ErrorText.svelte';
  import { setWritable } from './status.svelte';

  const { connection }: { connection: ConnectionStatus } = $props();

  const change = new AsyncCall<ConnectionStatus>();
  let confirmed = $state(false);
  const { id, name, writable } = $derived(connection);
  const mustConfirm = $derived(!writable && !connection.writersConfirmed);
</script>

<div class="lines">
  <p>
    <strong>{name} {writable ? 'allows writes' : 'is read-only'}.</strong>
    {#if writable}It is read-only again the next time that Lakewright starts.{/if}
  </p>
  {#if mustConfirm}<p class="muted">{OTHER_WRITERS}</p>{/if}
  {#if change.error}<div role="alert"><ErrorText error={change.error} /></div>{/if}
  <div class="row actions">
    {#if mustConfirm}
      <label class="row">
        <input type="checkbox" bind:checked={confirmed} />
        Other writers use conditional puts, or are paused
      </label>
    {/if}
    <Button
      refusal={mustConfirm && !confirmed ? 'First confirm the other writers.' : undefined}
      onclick={() => change.run(() => setWritable(id, !writable, confirmed))}
    >
      {writable ? 'Make read-only' : 'Allow writes'}
    </Button>
  </div>
</div>

<style>
  .actions {
    flex-wrap: wrap;
    justify-content: space-between;
    gap: 8px 12px;
    margin-top: 2px;
  }
</style>

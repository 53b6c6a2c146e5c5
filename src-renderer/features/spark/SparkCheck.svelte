<!-- @component Has the user's cluster read the rows that a draft's verdicts rest on. -->
<script lang="ts">
  import { onDestroy } from 'svelte';
  import type { SchemaEdit } from '../../../src-main/contract/schema-edits';
  import type { TableAddress } from '../../../src-main/contract/tables';
  import { host } from '../../calls/host';
  import { Task } from '../../calls/task.svelte';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import Dialog from '../../ui/Dialog.svelte';
  import ErrorText from '../../ui/ErrorText.svelte';
  import Waiting from '../../ui/Waiting.svelte';
  import { clusterFor } from './cluster.svelte';
  import ClusterFields from './ClusterFields.svelte';

  interface Props {
    address: TableAddress;
    edits: SchemaEdit[];
    /** The engine keeps the findings, so checking the draft again reads no rows. */
    onchecked: () => void;
    onclose: () => void;
  }

  const { address, edits, onchecked, onclose }: Props = $props();

  let table = $state('');
  const checking = new Task<unknown>();
  onDestroy(() => checking.reset());

  async function check(): Promise<void> {
    const input = { address, edits, cluster: clusterFor(table) };
    if (!(await checking.run((options) => host.call('schema.check', input, options)))) return;
    onchecked();
    onclose();
  }
</script>

<Dialog title="Check the data on Spark" width={560} {onclose} onsubmit={check}>
  <p class="muted">Spark reads the rows, and writes nothing.</p>
  <ClusterFields bind:table usualTable="Optional" disabled={checking.running} />
  {#if checking.error}<Banner tone="danger" inset><ErrorText error={checking.error} /></Banner>{/if}
  {#snippet footer()}
    <div class="grow">
      {#if checking.slow}<Waiting label="Checking" progress={checking.progress} />{/if}
    </div>
    <Button onclick={onclose}>Cancel</Button>
    <Button
      type="submit"
      variant="primary"
      refusal={checking.running ? 'It is running.' : undefined}
    >
      Check on Spark
    </Button>
  {/snippet}
</Dialog>

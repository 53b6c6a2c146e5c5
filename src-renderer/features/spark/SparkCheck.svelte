<!-- @component Has the user's cluster read the rows that a draft's verdicts rest on. -->
<script lang="ts">
  import type { SchemaEdit } from '../../../src-main/contract/schema-edits';
  import type { TableAddress } from '../../../src-main/contract/tables';
  import { host } from '../../calls/host';
  import { ownCall } from '../../calls/query.svelte';
  import { zoneOf } from '../../state/time-zone';
  import ErrorBanner from '../../ui/ErrorBanner.svelte';
  import FormDialog from '../../ui/FormDialog.svelte';
  import ClusterFields from './ClusterFields.svelte';
  import { clusterFor } from './cluster.svelte';

  interface Props {
    address: TableAddress;
    edits: SchemaEdit[];
    /** The engine keeps the findings, so checking the draft again reads no rows. */
    onchecked: () => void;
    onclose: () => void;
  }

  const { address, edits, onchecked, onclose }: Props = $props();

  let table = $state('');
  const checking = ownCall<unknown>();

  async function check(): Promise<void> {
    const input = { address, edits, cluster: clusterFor(table), ...zoneOf(address) };
    if (!(await checking.run((options) => host.call('schema.check', input, options)))) return;
    onchecked();
    onclose();
  }
</script>

<FormDialog
  title="Check the data on Spark"
  action="Check on Spark"
  refusal={checking.running ? 'It is running.' : undefined}
  work={{ task: checking, label: 'Checking' }}
  width={560}
  {onclose}
  onsubmit={check}
>
  <p class="muted">Spark reads the rows, and writes nothing.</p>
  <ClusterFields bind:table usualTable="Optional" disabled={checking.running} />
  {#snippet pinned()}<ErrorBanner error={checking.error} inset />{/snippet}
</FormDialog>

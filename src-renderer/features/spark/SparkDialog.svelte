<!-- @component A change as Spark SQL: to copy, or to run on the user's cluster. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import type { Intent } from '../../../src-main/contract/plans';
  import type { TableAddress } from '../../../src-main/contract/tables';
  import { bytes, plural } from '../../../src-main/contract/text';
  import { workspace } from '../../app/workspace.svelte';
  import { query } from '../../calls/query.svelte';
  import { copy } from '../../ui/announcer.svelte';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import Dialog from '../../ui/Dialog.svelte';
  import { Copy, Undo2 } from '../../ui/icons';
  import Loadable from '../../ui/Loadable.svelte';
  import Waiting from '../../ui/Waiting.svelte';
  import { connectionOf } from '../connections/status.svelte';
  import WriteGate from '../connections/WriteGate.svelte';
  import { clusterFor } from './cluster.svelte';
  import ClusterFields from './ClusterFields.svelte';
  import { SparkRun } from './run.svelte';
  import SparkOutcome from './SparkOutcome.svelte';

  interface Props {
    address: TableAddress;
    intent: Intent;
    /** The base of the plan that was reviewed, if one was. */
    reviewedBase?: string | undefined;
    onclose: () => void;
  }

  const { onclose, ...subject }: Props = $props();
  const { address, intent, reviewedBase } = untrack(() => ({ ...subject }));

  let table = $state('');
  const run = new SparkRun();
  // The base stays the one that was shown, whatever is committed meanwhile.
  const job = query('spark.job', () => ({ address, intent, table: table.trim() || undefined }), {
    visible: true,
    revision: '',
  });
  const connection = connectionOf(() => address);

  const { end, running } = $derived(run);
  /** After these, running it again could make the change twice. */
  const isOver = $derived(end?.outcome === 'committed' || end?.outcome === 'unknown');
  const notReady = $derived(job.value && !job.running ? undefined : 'There is no job to run.');
  const locked = $derived(
    connection.value?.writable === false ? 'The connection is read-only.' : undefined,
  );

  function review(next: Intent): void {
    onclose();
    workspace.review(address, next);
  }

  function start(): void {
    if (!job.value) return;
    const [baseToken, { digest }] = [reviewedBase ?? job.value.baseToken, job.value];
    void run.start({ address, intent, baseToken, digest, cluster: clusterFor(table) });
  }
</script>

<Dialog title="Run on Spark" width={680} locked={running} {onclose}>
  {#if end}<SparkOutcome {end} />{/if}
  {#if !isOver}
    <ClusterFields bind:table usualTable={job.value?.table} disabled={running} />
    <Loadable task={job} label="Writing the statements">
      {#snippet children({ sql, atMost, risks })}
        <div class="stack">
          <pre class="wrap" aria-label="Spark SQL">{sql.trimEnd()}</pre>
          <p>It rewrites at most {plural(atMost.files, 'file')}, of {bytes(atMost.bytes)}.</p>
          {#each risks as { code, severity, message } (code)}
            <Banner tone={severity === 'warning' ? 'warning' : 'accent'} inset>{message}</Banner>
          {/each}
        </div>
      {/snippet}
    </Loadable>
    <WriteGate connection={connection.value} />
  {/if}
  {#snippet footer()}
    <div class="grow">
      {#if running}
        <Waiting label="Running on Spark" progress={run.progress} oncancel={() => run.stop()} />
      {:else if end?.outcome === 'committed' && end.undo}
        {const undo = $derived(end.undo)}
        <Button icon={Undo2} onclick={() => review(undo)}>Undo…</Button>
      {:else if !isOver}
        <Button
          icon={Copy}
          refusal={notReady}
          onclick={() => copy(job.value?.sql ?? '', 'the SQL')}
        >
          Copy as Spark SQL
        </Button>
      {/if}
    </div>
    <Button refusal={running ? 'Stop the job first.' : undefined} onclick={onclose}>Close</Button>
    {#if end?.outcome === 'conflicted'}
      <Button variant="primary" onclick={() => review(intent)}>Plan again</Button>
    {:else if !isOver}
      <Button
        variant="primary"
        refusal={running ? 'It is running.' : (notReady ?? locked)}
        onclick={start}
      >
        Run on Spark
      </Button>
    {/if}
  {/snippet}
</Dialog>

<style>
  pre {
    max-height: 170px;
    padding: 8px 10px;
    overflow: auto;
    border-radius: var(--radius);
    background: var(--hover);
  }
</style>

<!-- @component A migration's script with its verdicts, beside the tables and the queries that it affects. -->
<script lang="ts">
  import { conclusion, entriesOf } from '../../../src-main/contract/migration-reports/entries';
  import type { MigrationTable } from '../../../src-main/contract/migrations';
  import { ownCall } from '../../calls/query.svelte';
  import { run } from '../../state/commands';
  import { workspace } from '../../state/workspace.svelte';
  import { baseName, oneLine } from '../../text/names';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import { handleHints } from '../../ui/hint-buttons';
  import { FileCode, RefreshCw, Settings2, X } from '../../ui/icons';
  import Loadable from '../../ui/Loadable.svelte';
  import Page from '../../ui/Page.svelte';
  import SaveOutcome from '../../ui/SaveOutcome.svelte';
  import SplitPane from '../../ui/SplitPane.svelte';
  import { watch } from '../../ui/watch.svelte';
  import FindingNote from './FindingNote.svelte';
  import { placedProblems } from './problems';
  import QueryList from './QueryList.svelte';
  import ReportMenu from './ReportMenu.svelte';
  import type { MigrationInputs, MigrationState } from './review.svelte';
  import ScriptPane from './ScriptPane.svelte';
  import TableChanges from './TableChanges.svelte';
  import { obstacleTo } from './verdicts';

  const { migration, inputs }: { migration: MigrationState; inputs: MigrationInputs } = $props();

  const saving = ownCall<string | null>();
  let scriptPane = $state<{ show(line: number): void }>();
  const { script } = $derived(inputs);
  const current = $derived(migration.plan.value?.review);
  const isBlocked = ({ state }: MigrationTable) => Number(state === 'blocked');
  const changeInputs = () => run({ name: 'open-migration' });

  handleHints({ again: () => migration.open({ ...inputs, again: true }), timeZone: changeInputs });
  watch(
    () => current,
    () => saving.reset(),
  );

  function close(): void {
    workspace.lakeView = 'tables';
    migration.close();
  }
</script>

{#snippet input(label: string, path: string | null | undefined)}
  <span class="truncate muted" title={path}>
    {label}: {#if path}<code>{oneLine(baseName(path))}</code>{:else}none{/if}
  </span>
{/snippet}

<div class="toolbar">
  <div class="inputs row grow">
    <h2 class="row" title={script.kind === 'path' ? script.path : undefined}>
      <FileCode class="muted" />
      <span class="truncate">
        {oneLine(script.kind === 'path' ? baseName(script.path) : script.name)}
      </span>
    </h2>
    {@render input('Queries', inputs.consumers)}
    {#if current}{@render input('Policy', current.policy)}{/if}
    {#if inputs.again}<span class="truncate toned" data-tone="warning">Applying again</span>{/if}
  </div>
  <Button icon={Settings2} tip="Change the files" onclick={changeInputs} />
  <Button icon={RefreshCw} tip="Review again (F5)" onclick={() => migration.review()} />
  <ReportMenu review={current} {saving} />
  <Button variant="primary" refusal={migration.obstacle} onclick={() => migration.review('plan')}>
    Apply…
  </Button>
  <Button icon={X} tip="Close the migration" onclick={close} />
</div>
<SaveOutcome {saving} />
<Loadable task={migration.plan} label="Reviewing the migration">
  {#snippet children(plan)}
    {const { review } = $derived(plan)}
    {const problems = $derived(placedProblems(review))}
    {const entries = $derived(entriesOf(review, { migration: '', consumers: '' }))}
    {const general = $derived(review.findings.filter((one) => one.line === null && !one.queries))}
    <Banner tone={review.passed ? 'success' : obstacleTo(plan) ? 'danger' : 'warning'}>
      <strong>{conclusion(review, entries)}</strong>
      {obstacleTo(plan)}
    </Banner>
    <SplitPane name="migration script" initial={410} min={220} share={0.42}>
      {#snippet side()}<ScriptPane
          {review}
          timeZone={inputs.timeZone}
          bind:this={scriptPane}
        />{/snippet}
      <Page aria-label="Tables and queries">
        {#each general as finding, index (index)}<FindingNote {finding} namesTable />{/each}
        {#each review.tables.toSorted((a, b) => isBlocked(b) - isBlocked(a)) as table (table.name)}
          <TableChanges {table} {problems} onshow={(line) => scriptPane?.show(line)} />
        {/each}
        <QueryList report={review.consumers} {problems} onchoose={changeInputs} />
      </Page>
    </SplitPane>
  {/snippet}
  {#snippet nextSteps()}<Button onclick={changeInputs}>Change the files…</Button>{/snippet}
</Loadable>

<style>
  .inputs {
    gap: 14px;
    padding-left: 6px;
  }
  h2 {
    flex: none;
    max-width: 60%;
    font-size: 13px;
  }
</style>

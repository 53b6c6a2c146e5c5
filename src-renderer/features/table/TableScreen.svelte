<script lang="ts">
  import { untrack, type Component } from 'svelte';
  import type { TableView } from '../../../src-main/contract/host';
  import type { TableEntry } from '../../../src-main/contract/tables';
  import StatusBar from '../../app/StatusBar.svelte';
  import { workspace } from '../../app/workspace.svelte';
  import type { Loading } from '../../calls/task.svelte';
  import { oneLine } from '../../text/names';
  import Button from '../../ui/Button.svelte';
  import Choices from '../../ui/Choices.svelte';
  import Failure from '../../ui/Failure.svelte';
  import { Upload } from '../../ui/icons';
  import Loadable from '../../ui/Loadable.svelte';
  import PathText from '../../ui/PathText.svelte';
  import ConflictsView from '../conflicts/ConflictsView.svelte';
  import DataView from '../data/DataView.svelte';
  import CompareView from '../diff/CompareView.svelte';
  import DoctorView from '../doctor/DoctorView.svelte';
  import FilesView from '../files/FilesView.svelte';
  import HistoryView from '../history/HistoryView.svelte';
  import MaintenanceView from '../maintenance/MaintenanceView.svelte';
  import Overview from '../overview/Overview.svelte';
  import SuccessBanner from '../plan/SuccessBanner.svelte';
  import SchemaView from '../schema/SchemaView.svelte';
  import SqlView from '../sql/SqlView.svelte';
  import FormatBadge from '../tables/FormatBadge.svelte';
  import { setSession, TableSession } from './session.svelte';
  import TableBanners from './TableBanners.svelte';
  import TableStatus from './TableStatus.svelte';
  import VersionPicker from './VersionPicker.svelte';
  import ViewPanel from './ViewPanel.svelte';
  import { showsOneVersion, viewChoices } from './views';

  const { entry }: { entry: TableEntry } = $props();

  const session = setSession(new TableSession(untrack(() => entry.address)));
  /** Views open even if the latest state cannot be read, since earlier ones may be. Null until it is known. */
  let tableId = $state<string | null>(null);
  $effect.pre(() => {
    if (session.latest.value) tableId = session.latest.value.id;
    else if (session.latest.error) tableId ??= '';
  });
  const opening: Loading<unknown> = $derived(
    session.status.value && tableId === null ? session.latest : session.status,
  );
  const views: Record<TableView, Component> = {
    overview: Overview,
    history: HistoryView,
    compare: CompareView,
    data: DataView,
    sql: SqlView,
    files: FilesView,
    schema: SchemaView,
    conflicts: ConflictsView,
    doctor: DoctorView,
    maintenance: MaintenanceView,
  };
</script>

<main class="fill">
  <header class="row">
    <h1 class="truncate">{oneLine(entry.name)}</h1>
    <FormatBadge format={entry.format} />
    <span class="grow muted">
      <PathText path={session.latest.value?.location ?? entry.address.table} />
    </span>
    {#if tableId !== null && showsOneVersion(workspace.view)}
      <VersionPicker
        label="Version shown"
        value={session.picked}
        resolved={session.shown.running ? undefined : session.shown.value?.version}
        onpick={(at) => (session.picked = at)}
      />
    {/if}
    <Button
      icon={Upload}
      refusal={session.refusal('append')}
      onclick={() => workspace.show({ name: 'import', table: entry })}
    >
      Import…
    </Button>
  </header>
  <Choices look="tabs" label="Views" choices={viewChoices} bind:value={workspace.view} />
  <SuccessBanner />
  <TableBanners {entry} />
  <Loadable task={opening} label="Opening the table">
    {#key tableId}
      {#each viewChoices as { value, label } (value)}
        {const View = $derived(views[value])}
        <ViewPanel {label} visible={workspace.view === value}><View /></ViewPanel>
      {/each}
    {/key}
    {#snippet failed(error)}
      {#if workspace.view === 'doctor'}
        <ViewPanel label="Doctor" visible><DoctorView /></ViewPanel>
      {:else}
        <Failure {error} onretry={() => opening.retry()} />
      {/if}
    {/snippet}
  </Loadable>
</main>
<StatusBar><TableStatus /></StatusBar>

<style>
  header {
    flex: none;
    gap: 8px;
    height: 40px;
    padding: 4px 10px 0 16px;
  }
  h1 {
    max-width: 45%;
    font-size: 15px;
    letter-spacing: -0.01em;
  }
</style>

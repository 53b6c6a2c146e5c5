<script lang="ts">
  import { untrack, type Component } from 'svelte';
  import type { TableView } from '../../src-main/contract/host';
  import type { TableEntry } from '../../src-main/contract/tables';
  import type { Loading } from '../calls/task.svelte';
  import ConflictsView from '../features/conflicts/ConflictsView.svelte';
  import DataView from '../features/data/DataView.svelte';
  import CompareView from '../features/diff/CompareView.svelte';
  import DoctorView from '../features/doctor/DoctorView.svelte';
  import FilesView from '../features/files/FilesView.svelte';
  import HistoryView from '../features/history/HistoryView.svelte';
  import MaintenanceView from '../features/maintenance/MaintenanceView.svelte';
  import Overview from '../features/overview/Overview.svelte';
  import SuccessBanner from '../features/plan/SuccessBanner.svelte';
  import SchemaView from '../features/schema/SchemaView.svelte';
  import SqlView from '../features/sql/SqlView.svelte';
  import FormatBadge from '../features/table/FormatBadge.svelte';
  import VersionPicker from '../features/table/VersionPicker.svelte';
  import ViewPanel from '../features/table/ViewPanel.svelte';
  import { showsOneVersion, viewChoices, views } from '../features/table/views';
  import { tableHandlers } from '../state/hint-handlers';
  import { setSession, TableSession } from '../state/session.svelte';
  import { workspace } from '../state/workspace.svelte';
  import { oneLine } from '../text/names';
  import Button from '../ui/Button.svelte';
  import Choices from '../ui/Choices.svelte';
  import Failure from '../ui/Failure.svelte';
  import { handleHints } from '../ui/hint-buttons';
  import { Copy, Upload } from '../ui/icons';
  import Loadable from '../ui/Loadable.svelte';
  import PathText from '../ui/PathText.svelte';
  import ScreenHeader from '../ui/ScreenHeader.svelte';
  import BranchBanner from './BranchBanner.svelte';
  import CloneDialog from './CloneDialog.svelte';
  import StatusBar from './StatusBar.svelte';
  import TableBanners from './TableBanners.svelte';
  import TableStatus from './TableStatus.svelte';

  const { entry }: { entry: TableEntry } = $props();

  const session = setSession(new TableSession(untrack(() => entry.address)));
  handleHints(tableHandlers(() => session.address));
  /** Views open even if the latest state cannot be read, since earlier ones may be. Null until it is known. */
  let tableId = $state<string | null>(null);
  /** Counts the times that another table has taken this one's place. Views then start afresh. */
  let replacements = $state(0);
  $effect.pre(() => {
    const known = untrack(() => tableId);
    const id = session.latest.value?.id ?? (session.latest.error ? (known ?? '') : known);
    if (known !== null && id !== known) replacements = untrack(() => replacements) + 1;
    tableId = id;
  });
  /** History does not wait for the totals, which can take every manifest to add up. */
  const opening: Loading<unknown> = $derived(
    session.status.value && tableId === null && workspace.view !== 'history'
      ? session.latest
      : session.status,
  );
  const components: Record<TableView, Component> = {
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
  <ScreenHeader title={oneLine(entry.name)}>
    <FormatBadge format={entry.format} />
    <span class="location grow muted">
      <PathText path={session.latest.value?.location ?? entry.address.table} />
    </span>
    {#if tableId !== null && showsOneVersion(workspace.view)}
      <VersionPicker
        label="Version shown"
        compact
        value={session.picked}
        resolved={session.shown.running ? undefined : session.shown.value?.version}
        onpick={(at) => (session.picked = at)}
      />
    {/if}
    <Button
      icon={Copy}
      refusal={(session.damage ?? session.latest.error)?.message}
      onclick={() => (session.cloning = { at: session.picked ?? undefined })}
    >
      Clone…
    </Button>
    <Button
      icon={Upload}
      refusal={session.refusal('append')}
      onclick={() => workspace.show({ name: 'import', table: entry })}
    >
      Import…
    </Button>
  </ScreenHeader>
  <Choices look="tabs" label="Views" choices={views} bind:value={workspace.view} />
  <SuccessBanner />
  <TableBanners {entry} />
  <BranchBanner />
  <Loadable task={opening} label="Opening the table">
    {#key replacements}
      {#each viewChoices as { value, label } (value)}
        {const View = $derived(components[value])}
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
<CloneDialog />
<StatusBar><TableStatus /></StatusBar>

<style>
  .location {
    container-type: inline-size;
  }
  /* So little of a path says nothing, and Overview has all of it. */
  @container (width < 180px) {
    .location > :global(*) {
      visibility: hidden;
    }
  }
</style>

<!-- @component The lake as a whole: its tables, one timeline, a plan for several tables, and a migration. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import type { LakeListing } from '../../../src-main/contract/tables';
  import { revisedBy, setScope } from '../../calls/scope';
  import { workspace, type LakeSource } from '../../state/workspace.svelte';
  import { baseName, oneLine } from '../../text/names';
  import Choices from '../../ui/Choices.svelte';
  import { History, Table2 } from '../../ui/icons';
  import PathText from '../../ui/PathText.svelte';
  import ScreenHeader from '../../ui/ScreenHeader.svelte';
  import MigrationButton from '../migration/MigrationButton.svelte';
  import MigrationView from '../migration/MigrationView.svelte';
  import LakePlanView from './LakePlanView.svelte';
  import LakeTables from './LakeTables.svelte';
  import LakeTimeline from './LakeTimeline.svelte';
  import { reviewOf } from './review.svelte';

  const { listing, source }: { listing: LakeListing; source: LakeSource } = $props();

  setScope(revisedBy(() => workspace.reloads));
  const review = $derived(reviewOf(source));
  $effect.pre(() => untrack(() => review.closeIfOutdated()));
  const view = $derived(workspace.lakeView ?? 'tables');
  const choices = {
    tables: { label: 'Tables', icon: Table2 },
    timeline: { label: 'History', icon: History },
  };
</script>

<main class="fill">
  <ScreenHeader title={oneLine(baseName(listing.root))}>
    <span class="grow muted"><PathText path={listing.root} /></span>
    {#if view !== 'migration'}<MigrationButton {source} />{/if}
  </ScreenHeader>
  {#if view === 'migration'}
    <MigrationView {source} />
  {:else}
    <Choices
      look="tabs"
      label="Views of the lake"
      {choices}
      bind:value={() => view, (chosen: keyof typeof choices) => (workspace.lakeView = chosen)}
    />
    {#if view === 'tables'}
      <LakeTables tables={listing.tables} />
    {:else if review.request}
      <LakePlanView {review} />
    {:else}
      <LakeTimeline {review} />
    {/if}
  {/if}
</main>

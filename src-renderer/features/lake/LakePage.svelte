<!-- @component The lake as a whole: its tables, one timeline, and a plan for several tables. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import type { LakeListing } from '../../../src-main/contract/tables';
  import { revisedBy, setScope } from '../../calls/scope';
  import { workspace, type LakeSource, type LakeView } from '../../state/workspace.svelte';
  import { baseName, oneLine } from '../../text/names';
  import Choices from '../../ui/Choices.svelte';
  import { History, Table2 } from '../../ui/icons';
  import PathText from '../../ui/PathText.svelte';
  import ScreenHeader from '../../ui/ScreenHeader.svelte';
  import LakePlanView from './LakePlanView.svelte';
  import LakeTables from './LakeTables.svelte';
  import LakeTimeline from './LakeTimeline.svelte';
  import { reviewOf } from './review.svelte';

  const { listing, source }: { listing: LakeListing; source: LakeSource } = $props();

  setScope(revisedBy(() => workspace.reloads));
  const review = $derived(reviewOf(source));
  $effect.pre(() => untrack(() => review.closeIfOutdated()));
  const choices = {
    tables: { label: 'Tables', icon: Table2 },
    timeline: { label: 'Timeline', icon: History },
  };
</script>

<main class="fill">
  <ScreenHeader title={oneLine(baseName(listing.root))}>
    <span class="grow muted"><PathText path={listing.root} /></span>
  </ScreenHeader>
  <Choices
    look="tabs"
    label="Views of the lake"
    {choices}
    bind:value={
      () => workspace.lakeView ?? 'tables', (view: LakeView) => (workspace.lakeView = view)
    }
  />
  {#if workspace.lakeView === 'tables'}
    <LakeTables tables={listing.tables} />
  {:else if review.request}
    <LakePlanView {review} />
  {:else}
    <LakeTimeline {review} />
  {/if}
</main>

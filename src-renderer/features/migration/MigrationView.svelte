<!-- @component The lake's open migration: its review, and then its plan. -->
<script lang="ts">
  import { onMount } from 'svelte';
  import { workspace, type LakeSource } from '../../state/workspace.svelte';
  import { announce } from '../../text/announcer.svelte';
  import { watch } from '../../ui/watch.svelte';
  import MigrationPlanView from './MigrationPlanView.svelte';
  import MigrationReviewView from './MigrationReviewView.svelte';
  import { migrationOf } from './review.svelte';

  const { source }: { source: LakeSource } = $props();

  const POLL_MS = 2000;
  const migration = $derived(migrationOf(source));

  // This runs at first too, since the tables may have changed while another page was shown.
  watch(
    () => workspace.reloads,
    () => migration.refresh(),
  );

  async function poll(): Promise<void> {
    if (!document.hidden && (await migration.noticeEdits()))
      announce('A file was edited, so the migration is reviewed again.');
  }

  onMount(() => {
    const timer = setInterval(() => void poll(), POLL_MS);
    return () => clearInterval(timer);
  });
</script>

{#if migration.inputs && migration.showsPlan}
  <MigrationPlanView {migration} inputs={migration.inputs} />
{:else if migration.inputs}
  <MigrationReviewView {migration} inputs={migration.inputs} />
{/if}

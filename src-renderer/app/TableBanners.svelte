<script lang="ts">
  import type { ErrorData } from '../../src-main/contract/errors';
  import { partsOf } from '../../src-main/contract/hints';
  import type { TableEntry } from '../../src-main/contract/tables';
  import { diagnoses } from '../features/doctor/diagnoses.svelte';
  import { headline } from '../features/doctor/looks';
  import { openOnFindings } from '../features/doctor/opening.svelte';
  import { getSession } from '../state/session.svelte';
  import { workspace } from '../state/workspace.svelte';
  import Banner from '../ui/Banner.svelte';
  import Button from '../ui/Button.svelte';
  import ErrorText from '../ui/ErrorText.svelte';
  import { Plug, Stethoscope } from '../ui/icons';

  const { entry }: { entry: TableEntry } = $props();

  const session = getSession();
  const latest = $derived(session.latest.value);
  const diagnosis = $derived(diagnoses.of(session.address));

  openOnFindings(session);

  /** A hint that names Doctor has a button for it already. */
  const namesDoctor = (error: ErrorData) =>
    partsOf(error).some(
      (part) => typeof part === 'object' && 'action' in part && part.action === 'doctor',
    );
</script>

{#snippet toDoctor()}
  <Button icon={Stethoscope} onclick={() => (workspace.view = 'doctor')}>See the findings</Button>
{/snippet}

{#if session.lost}
  <Banner tone="warning">
    <strong>The table cannot be reached, so what you see may be out of date.</strong>
    <ErrorText error={session.lost} />
  </Banner>
{:else if workspace.view === 'doctor' && (session.damage ?? session.latest.error)}
  <!-- The Doctor view shows the findings instead. -->
{:else if session.damage && latest}
  <Banner tone="danger" actions={namesDoctor(session.damage) ? undefined : toDoctor}>
    <strong>This table is damaged. It is open as far as {session.name(latest.version)}.</strong>
    <ErrorText error={session.damage} />
  </Banner>
{:else if session.latest.error}
  <Banner tone="danger" actions={namesDoctor(session.latest.error) ? undefined : toDoctor}>
    <strong>The table’s latest state cannot be read.</strong>
    <ErrorText error={session.latest.error} />
  </Banner>
{:else if diagnosis?.health === 'damaged' && workspace.view !== 'doctor'}
  <Banner tone="danger" actions={toDoctor}>
    <strong>Doctor has found damage.</strong>
    {headline(diagnosis)}.
  </Banner>
{:else if latest?.needsCatalog}
  <Banner tone="accent">
    This table belongs to a catalog. Opened by its path, it is read-only and may not be current.
    {#snippet actions()}
      <Button icon={Plug} onclick={() => workspace.show({ name: 'attach-catalog', table: entry })}>
        Attach its catalog…
      </Button>
    {/snippet}
  </Banner>
{/if}

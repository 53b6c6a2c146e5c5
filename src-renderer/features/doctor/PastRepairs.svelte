<script lang="ts">
  import type { RepairRecord } from '../../../src-main/contract/doctor';
  import { getSession } from '../../state/session.svelte';
  import { workspace } from '../../state/workspace.svelte';
  import { capitalised } from '../../text/names';
  import Button from '../../ui/Button.svelte';
  import { FileText, Undo2 } from '../../ui/icons';
  import Time from '../../ui/Time.svelte';
  import GradeBadge from './GradeBadge.svelte';
  import ReportDialog from './ReportDialog.svelte';

  const { repairs }: { repairs: RepairRecord[] } = $props();

  const { address } = getSession();
  let reading = $state<string | null>(null);
</script>

<ul class="lines">
  {#each repairs as { id, title, grade, startedAt, state: stage, undoRefusal } (id)}
    <li class="row">
      <GradeBadge {grade} />
      <span class="grow truncate">
        {title}
        <span class="muted">· {capitalised(stage)} · <Time iso={startedAt} /></span>
      </span>
      <Button icon={FileText} onclick={() => (reading = id)}>Incident report</Button>
      {#if stage !== 'undone'}
        <Button
          icon={Undo2}
          refusal={undoRefusal}
          onclick={() => workspace.review(address, { kind: 'undo-repair', id })}
        >
          Undo repair…
        </Button>
      {/if}
    </li>
  {/each}
</ul>
{#if reading !== null}<ReportDialog {address} id={reading} onclose={() => (reading = null)} />{/if}

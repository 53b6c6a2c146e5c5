<script lang="ts">
  import type { Finding } from '../../../src-main/contract/doctor';
  import type { Commit, Restorability } from '../../../src-main/contract/history';
  import type { Ref } from '../../../src-main/contract/tables';
  import type { Flag } from '../../../src-main/contract/tracing';
  import { oneLine, shortVersion } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import { Ban, RotateCcw } from '../../ui/icons';
  import Mark from '../../ui/Mark.svelte';
  import Time from '../../ui/Time.svelte';
  import FlowText from '../diff/FlowText.svelte';
  import RefBadge from '../table/RefBadge.svelte';
  import CategoryIcon from './CategoryIcon.svelte';
  import { isToldInRows, versionAfter } from './entries';
  import FlagBadge from './FlagBadge.svelte';

  interface Props {
    commit: Commit;
    refs: Ref[];
    undone: boolean;
    /** What doctor has found that starts here. */
    findings: Finding[];
    flags: Flag[];
    restorability: Restorability | undefined;
  }

  const { commit, refs, undone, findings, flags, restorability }: Props = $props();

  const fact = $derived(versionAfter(commit) === null ? commit.details[0] : undefined);
  const subject = $derived(commit.writer ?? (fact ? `${fact.label}: ${fact.value}` : ''));
  const hasRows = $derived(isToldInRows(commit));
</script>

{#if undone}<div class="shade"></div>{/if}
<CategoryIcon {commit} />
<div class="text grow">
  <div class="row">
    <strong class={['truncate', { muted: undone || !commit.inCurrentLineage }]}>
      {oneLine(commit.operation)}
    </strong>
    {#if commit.damage ?? findings[0]}<Badge tone="danger" title={findings[0]?.title}>
        Damaged
      </Badge>{/if}
    {#if refs.length > 0}
      <span class="refs row" style:--count={Math.min(refs.length, 3)}>
        {#each refs as ref (ref.name)}<RefBadge {ref} />{/each}
      </span>
    {/if}
    {#if undone}
      <Badge>Undone</Badge>
    {:else if flags.length > 0}
      <span class="flag row"><FlagBadge {flags} /></span>
    {/if}
    {#if commit.restoredVersion !== null}
      <span class="effect number muted" title={commit.restoredVersion}>
        to {shortVersion(commit.restoredVersion)}
      </span>
    {:else}
      <span class={['effect', { minor: flags.length > 0 && !undone }]}>
        <FlowText
          flow={hasRows ? commit.rows : commit.files}
          noun={hasRows ? 'rows' : 'files'}
          named={!hasRows}
        />
      </span>
    {/if}
  </div>
  <div class="row muted small">
    {#if commit.version !== null}<span
        class={['mono', { 'long-version': shortVersion(commit.version) !== commit.version }]}
        title={commit.version}
      >
        {shortVersion(commit.version)}
      </span>{/if}
    <span class="writer grow truncate" title={commit.writer}>{oneLine(subject)}</span>
    <Time iso={commit.timestamp} />
    <span class="mark">
      {#if restorability?.state === 'blocked'}
        <Mark
          icon={Ban}
          label="Cannot be restored"
          tone="danger"
          title={restorability.reason.message}
        />
      {:else if restorability?.state === 'restorable'}
        <Mark icon={RotateCcw} label="Can be restored" class="row" />
      {:else if restorability?.state === 'partly-checked'}
        <Mark
          icon={RotateCcw}
          label="The files that would come back are there. A restore checks the rest."
          class="row"
        />
      {:else if restorability}
        <span role="img" aria-label="Current" title="Current" class="current"></span>
      {/if}
    </span>
  </div>
</div>

<style>
  .shade {
    position: absolute;
    inset: 0;
    background: repeating-linear-gradient(135deg, var(--hover) 0 4px, transparent 4px 8.132px);
    pointer-events: none;
  }
  .text {
    container-type: inline-size;
    margin-left: 3px;
  }
  @container (width < 230px) {
    .minor {
      display: none;
    }
  }
  /* Beside a snapshot id there is room for only a letter of it. */
  @container (width < 170px) {
    .long-version + .writer {
      visibility: hidden;
    }
  }
  /* Refs take the room that is left, down to their icons. */
  .refs {
    flex: 1 1 0;
    gap: 4px;
    min-width: calc(var(--count) * 26px - 4px);
    max-width: max-content;
    overflow: hidden;
  }
  .refs > :global(.badge) {
    flex-shrink: 1;
    min-width: 22px;
  }
  /* Cut short, 33% would read as 3. So a flag has its whole label, or only its icon. */
  .flag {
    position: relative;
    flex: none;
  }
  .refs + .flag :global(.truncate) {
    position: absolute;
    clip-path: inset(50%);
  }
  .effect {
    margin-left: auto;
  }
  .mark {
    display: grid;
    flex: 0 0 11px;
    place-items: center;
    color: var(--faint);
    --icon: 11px;
  }
  .current {
    width: 6px;
    height: 6px;
    border-radius: 50%;
    background: var(--accent);
  }
</style>

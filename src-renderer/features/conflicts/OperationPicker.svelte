<script lang="ts">
  import {
    simulatedKinds,
    simulatedNames,
    type SimulatedOperation,
  } from '../../../src-main/contract/conflicts';
  import { getSession } from '../../state/session.svelte';
  import { capitalised } from '../../text/names';

  interface Props {
    name: string;
    /** Leaves out the badge with its name. */
    isBare?: boolean;
    operation: SimulatedOperation;
    onchange: (operation: SimulatedOperation) => void;
  }

  const { name, isBare = false, operation, onchange }: Props = $props();

  const session = getSession();
  const { kind, where = '', version = '' } = $derived(operation);
  const needsVersion = (one: SimulatedOperation['kind']) => one === 'restore' || one === 'commit';

  function choose(chosen: SimulatedOperation['kind']): void {
    const latest = session.latest.value?.version ?? undefined;
    onchange({
      ...operation,
      kind: chosen,
      version: needsVersion(chosen) ? version || latest : undefined,
    });
  }
</script>

<div class="row" role="group" aria-label="Operation {name}">
  {#if !isBare}<b class="emblem" data-tone="accent" aria-hidden="true">{name}</b>{/if}
  <select class="field" aria-label="Kind of {name}" bind:value={() => kind, choose}>
    {#each simulatedKinds as one (one)}<option value={one}>{simulatedNames[one]}</option>{/each}
  </select>
  {#if needsVersion(kind)}
    <label class="field grow mono">
      <span class="muted">{session.noun.toUpperCase()}</span>
      <input
        aria-label="{capitalised(session.noun)} of {name}"
        value={version}
        onchange={({ currentTarget }) =>
          onchange({ ...operation, version: currentTarget.value.trim() || undefined })}
      />
    </label>
  {:else if kind !== 'schema'}
    <label class="field grow mono">
      <span class="muted">WHERE</span>
      <input
        aria-label="Filter of {name}"
        placeholder={kind === 'append' ? 'New rows go anywhere' : 'Every row'}
        spellcheck="false"
        value={where}
        onchange={({ currentTarget }) => onchange({ ...operation, where: currentTarget.value })}
      />
    </label>
  {/if}
</div>

<style>
  b {
    width: var(--control);
  }
  select {
    flex: none;
  }
</style>

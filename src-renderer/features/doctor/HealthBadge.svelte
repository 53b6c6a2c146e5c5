<!-- @component A table's health in the list. It asks for a diagnosis while it is on screen. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { depthWords } from '../../../src-main/contract/doctor-text';
  import type { TableAddress } from '../../../src-main/contract/tables';
  import { workspace } from '../../state/workspace.svelte';
  import { CircleDashed } from '../../ui/icons';
  import Mark from '../../ui/Mark.svelte';
  import { diagnoses } from './diagnoses.svelte';
  import { headline, healthLooks, lookOf } from './looks';

  const { address }: { address: TableAddress } = $props();

  /** Lets scrolling pass by, and the open table load first. */
  const REST_MS = 400;
  const diagnosis = $derived(diagnoses.of(address));
  const wanted = $derived({ address, reloads: workspace.reloads });

  $effect(() => {
    const { address: table } = wanted;
    let withdraw: (() => void) | undefined;
    const timer = setTimeout(() => (withdraw = untrack(() => diagnoses.request(table))), REST_MS);
    return () => {
      clearTimeout(timer);
      withdraw?.();
    };
  });
</script>

<span class={['mark', { quiet: !diagnosis || diagnosis.health === 'healthy' }]}>
  {#if diagnosis}
    {const look = $derived(lookOf(diagnosis))}
    {const reach = $derived(
      diagnosis.health === 'damaged' ? '' : depthWords[diagnosis.depth].meaning,
    )}
    <Mark
      {...look}
      title={`${healthLooks[diagnosis.health].label}: ${headline(diagnosis)}\n${reach}`.trim()}
    />
  {:else if diagnoses.isPassedOver(address)}
    <Mark
      icon={CircleDashed}
      label="Not examined"
      tone="neutral"
      title="Not examined: open its Doctor view to check it"
    />
  {/if}
</span>

<style>
  .mark {
    flex: 0 0 14px;
  }
  .quiet {
    opacity: 0.7;
  }
</style>

<!-- @component A plan's warnings, with its general notes behind one disclosure. -->
<script lang="ts">
  import { sortedRisks } from '../../../src-main/contract/plan-text';
  import type { Risk } from '../../../src-main/contract/plans';
  import { plural } from '../../../src-main/contract/text';
  import Banner from '../../ui/Banner.svelte';
  import HintText from '../../ui/HintText.svelte';

  /** `only` is for showing the two in different places. */
  const { risks, only }: { risks: Risk[]; only?: 'shown' | 'general' } = $props();

  const { shown, general } = $derived(sortedRisks(risks));
</script>

{#each only === 'general' ? [] : shown as { severity, message, parts }, index (index)}
  <Banner tone={severity === 'warning' ? 'warning' : 'accent'} inset>
    <HintText of={{ hint: message, hintParts: parts }} />
  </Banner>
{/each}
{#if only !== 'shown' && general.length > 0}
  <details>
    <summary>
      <strong>Good to know</strong>
      <span class="muted">{plural(general.length, 'note')}</span>
    </summary>
    <ul class="bullets lines">
      {#each general as { message }, index (index)}<li class="wrap">{message}</li>{/each}
    </ul>
  </details>
{/if}

<style>
  ul {
    gap: 4px;
    margin: 6px 0 0;
    padding-left: 28px;
  }
</style>

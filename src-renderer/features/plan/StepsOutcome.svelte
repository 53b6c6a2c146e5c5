<!-- @component How the commits of a plan for several tables will land, and then how they did. -->
<script lang="ts">
  import { count, plural } from '../../../src-main/contract/text';
  import Banner from '../../ui/Banner.svelte';
  import ErrorBanner from '../../ui/ErrorBanner.svelte';
  import type { StepsCommit } from './steps.svelte';

  interface Props {
    steps: StepsCommit;
    landing: string | null;
    /** As in "2 tables went back", and "known to be back". */
    words: { did: string; state: string };
  }
  const { steps, landing, words }: Props = $props();

  const { fates } = $derived(steps);
  const landed = $derived(fates.filter((fate) => fate === 'committed').length);
  const isUntouched = $derived(
    fates.every((fate) => fate === 'skipped' || fate === 'refused' || fate === 'conflicted'),
  );
</script>

{#if steps.isWhole}
  <Banner tone="success" inset><strong>{plural(landed, 'table')} {words.did}.</strong></Banner>
{:else if steps.outcomes}
  <Banner tone={fates.includes('unknown') ? 'danger' : 'warning'} inset>
    <strong>
      {isUntouched
        ? 'Stopped before any commit, so no table was changed.'
        : `Stopped, with ${count(landed)} of ${plural(fates.length, 'table')} known to be ${words.state}.`}
    </strong>
    {fates.includes('unknown')
      ? 'A commit may or may not have landed. Look at that table’s history before you plan again.'
      : 'Planning again gives only what is left.'}
  </Banner>
{:else if landing}
  <Banner tone="accent" inset>{landing}</Banner>
{/if}
<ErrorBanner error={steps.refusal} inset />

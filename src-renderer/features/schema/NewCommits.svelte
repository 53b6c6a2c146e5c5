<!-- @component Tells of commits that landed while the draft was open, and draws them against it. -->
<script lang="ts">
  import type { SchemaCheck } from '../../../src-main/contract/schema';
  import { plural } from '../../../src-main/contract/text';
  import { getSession } from '../../state/session.svelte';
  import { zoneOf } from '../../state/time-zone';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import { scrollable } from '../../ui/scrollable';
  import ForkView from '../conflicts/ForkView.svelte';
  import { watchFork } from '../conflicts/live.svelte';
  import type { SchemaDraftState } from './draft.svelte';

  const { draft, check }: { draft: SchemaDraftState; check: SchemaCheck } = $props();

  const { address } = getSession();
  let isDrawn = $state(false);
  const hasMoved = $derived(
    draft.edits.length > 0 && (draft.baseToken ?? check.token) !== check.token,
  );
  const collisions = $derived(check.edits.filter(({ collision }) => collision).length);
  const liveFork = watchFork(() => {
    const { edits, baseToken } = draft;
    return hasMoved && baseToken
      ? { address, intent: { kind: 'alter', edits, ...zoneOf(address) }, baseToken }
      : null;
  });
  const fork = $derived(liveFork());
</script>

{#if hasMoved}
  <Banner tone={collisions > 0 ? 'warning' : 'accent'}>
    The table has changed. Your edits were merged onto it and checked again{collisions > 0
      ? `, with ${plural(collisions, 'collision')} to settle`
      : ''}.
    {#snippet actions()}
      {#if fork}
        <Button aria-expanded={isDrawn} onclick={() => (isDrawn = !isDrawn)}>What arrived</Button>
      {/if}
      <Button variant="ghost" onclick={() => (draft.baseToken = check.token)}>Dismiss</Button>
    {/snippet}
  </Banner>
  {#if isDrawn && fork}
    <div class="padded ruled fork" {@attach scrollable}>
      <ForkView {fork} title="Your draft" />
    </div>
  {/if}
{/if}

<style>
  .fork {
    max-height: 50%;
    overflow: auto;
  }
</style>

<!-- @component What has arrived while a plan or a draft was open. A conflict is drawn at once. -->
<script lang="ts">
  import { isRepeat } from '../../../src-main/contract/conflict-text';
  import type { Fork } from '../../../src-main/contract/conflicts';
  import { plural } from '../../../src-main/contract/text';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import ForkView from './ForkView.svelte';

  const { fork, title }: { fork: Fork | null; title: string } = $props();

  let isOpen = $state(false);
  const isStopped = $derived(fork?.verdict === 'conflict');
  const landedAs = $derived.by(() => {
    const own = fork?.rivals.find(({ clashes }) =>
      clashes.some(({ rule }) => rule === 'already-applied'),
    );
    return fork && own?.version ? `, as ${fork.versionNoun} ${own.version}` : '';
  });
</script>

{#if fork && fork.verdict !== 'current'}
  {const arrived = $derived(`${plural(fork.rivalCount, 'commit')} arrived while this was open`)}
  <section
    class="stack"
    aria-label="Arrived meanwhile"
    {@attach (node) => {
      if (isStopped) node.scrollIntoView({ block: 'nearest' });
    }}
  >
    {#if isRepeat(fork)}
      <Banner tone="warning" inset>
        <strong>This plan has already been applied{landedAs}.</strong>
        <p>Plan it again only if you want the change made a second time.</p>
      </Banner>
    {:else if isStopped}
      <Banner tone="danger" inset>
        <strong>The table has moved on, and this change conflicts.</strong>
        <p>Nothing was changed. Plan it again on the latest {fork.versionNoun}, or discard it.</p>
      </Banner>
    {:else}
      <Banner tone="success" inset>
        <strong>{arrived}.</strong> This change can go on top.
        {#snippet actions()}
          <Button aria-expanded={isOpen} onclick={() => (isOpen = !isOpen)}>
            {isOpen ? 'Hide' : 'Show why'}
          </Button>
        {/snippet}
      </Banner>
    {/if}
    {#if !isRepeat(fork) && (isStopped || isOpen)}<ForkView
        {fork}
        {title}
        ourName="Your change"
      />{/if}
  </section>
{/if}

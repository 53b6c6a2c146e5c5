<script lang="ts">
  import type { Commit } from '../../../src-main/contract/history';
  import { getSession } from '../../state/session.svelte';
  import { capitalised } from '../../text/names';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import { GitCompareArrows } from '../../ui/icons';
  import DiffPanel from '../diff/DiffPanel.svelte';
  import DetailHeader from './DetailHeader.svelte';
  import { versionAfter } from './entries';

  const { commits }: { commits: Commit[] } = $props();

  const session = getSession();
  const versions = $derived(commits.flatMap((commit) => versionAfter(commit) ?? []));
  const [to, from] = $derived([versions[0], versions.at(-1)]);
</script>

{#if from !== undefined && to !== undefined}
  <section class="fill" aria-label="Range">
    <DetailHeader
      title="{capitalised(session.name(from))} to {session.name(to)}"
      subtitle="The two ends of the selection, compared"
    >
      <Button icon={GitCompareArrows} onclick={() => session.compare({ from, to })}>
        Open in Compare
      </Button>
    </DetailHeader>
    <DiffPanel range={{ from, to }} />
  </section>
{:else}
  <Empty icon={GitCompareArrows} title="Nothing to compare">
    None of these changes made a {session.noun}.
  </Empty>
{/if}

<script lang="ts">
  import type { Commit } from '../../../src-main/contract/history';
  import { plural } from '../../../src-main/contract/text';
  import { getSession } from '../../state/session.svelte';
  import { capitalised } from '../../text/names';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import { GitCompareArrows } from '../../ui/icons';
  import DiffPanel from '../diff/DiffPanel.svelte';
  import { revertAction } from '../table/commit-actions';
  import DetailHeader from './DetailHeader.svelte';
  import { versionAfter } from './entries';

  const { commits, isFiltered }: { commits: Commit[]; isFiltered: boolean } = $props();

  const session = getSession();
  const versions = $derived(commits.flatMap((commit) => versionAfter(commit) ?? []));
  const [to, from] = $derived([versions[0], versions.at(-1)]);
  const run = $derived(
    commits.flatMap(({ version, inCurrentLineage }) => (inCurrentLineage ? (version ?? []) : [])),
  );
  const revert = $derived.by(() => {
    const [through, version] = [run[0], run.at(-1)];
    if (through === undefined || version === undefined || run.length < 2) return undefined;
    return revertAction(session, `Revert ${plural(run.length, 'commit')}…`, { version, through });
  });
</script>

{#if from !== undefined && to !== undefined}
  <section class="fill" aria-label="Range">
    <DetailHeader
      title="{capitalised(session.name(from))} to {session.name(to)}"
      subtitle="The two ends of the selection, compared"
    >
      {#if revert}
        <Button
          icon={revert.icon}
          refusal={isFiltered
            ? 'Clear the filter, which may hide commits of the run.'
            : revert.refusal}
          onclick={() => revert.run()}
        >
          {revert.label}
        </Button>
      {/if}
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

<!-- @component What the drawings show, as tables. -->
<script lang="ts">
  import {
    isContended,
    partitionName,
    raceOutcome,
    UNNAMED_WRITER,
  } from '../../../src-main/contract/conflict-text';
  import type { Contention } from '../../../src-main/contract/conflicts';
  import { count } from '../../../src-main/contract/text';
  import { oneLine } from '../../text/names';
  import { exactTime } from '../../text/time';
  import Section from '../../ui/Section.svelte';
  import { versionText } from './labels';
  import PagedTable from './PagedTable.svelte';
  import type { TrailState } from './trail.svelte';

  const { trail, contention }: { trail: TrailState; contention: Contention } = $props();

  let showsAll = $state(false);
  const listed = $derived(
    [...contention.commits.entries()]
      .filter(([, commit]) => showsAll || isContended(commit))
      .reverse(),
  );
</script>

<Section title="Races">
  <label class="row"><input type="checkbox" bind:checked={showsAll} />Every commit</label>
  <PagedTable
    label="Races"
    headings={['Landed', 'Read', 'Writer', 'Time', 'Outcome', 'Contested']}
    items={listed}
  >
    {#snippet row([index, commit])}
      <td>
        <button
          type="button"
          class="link mono"
          aria-pressed={index === trail.index}
          aria-label="Explain {versionText(commit.version)}"
          onclick={() => trail.select(index)}
        >
          {versionText(commit.version)}
        </button>
      </td>
      <td class="mono">{versionText(commit.readVersion) || '—'}</td>
      <td>{oneLine(commit.writer ?? UNNAMED_WRITER)}</td>
      <td class="muted">{exactTime(commit.timestamp)}</td>
      <td>{raceOutcome(commit)}</td>
      <td class="mono">{oneLine(commit.contested.map(partitionName).join('; '))}</td>
    {/snippet}
  </PagedTable>
</Section>
<Section title="Writers">
  <PagedTable
    label="Writers"
    headings={['Writer', 'Commits', 'Races', 'No read version']}
    items={contention.writers}
  >
    {#snippet row({ name, commits, races, unrecorded })}
      <td>{oneLine(name ?? UNNAMED_WRITER)}</td>
      {#each [commits, races, unrecorded] as value, index (index)}<td>{count(value)}</td>{/each}
    {/snippet}
  </PagedTable>
</Section>
<Section title="Partitions">
  <PagedTable
    label="Partitions"
    headings={['Partition', 'Commits', 'Contested']}
    items={contention.partitions}
  >
    {#snippet row({ name, commits, contested })}
      <td class="mono">{oneLine(partitionName(name))}</td>
      <td>{count(commits)}</td>
      <td>{count(contested)}</td>
    {/snippet}
  </PagedTable>
</Section>

<style>
  button[aria-pressed='true'] {
    font-weight: 700;
    text-decoration: underline;
  }
</style>

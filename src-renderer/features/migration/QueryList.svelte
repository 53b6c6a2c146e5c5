<!-- @component Every query's verdict, and the problems that no column of the migration's tables shows. -->
<script lang="ts">
  import {
    QUERY_VERDICT_LABELS,
    QUERY_VERDICTS,
    type ConsumerReport,
  } from '../../../src-main/contract/consumers';
  import { reportedVerdict } from '../../../src-main/contract/migrations';
  import { count, plural } from '../../../src-main/contract/text';
  import { oneLine } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import Capped from '../../ui/Capped.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import type { PlacedProblem } from './problems';
  import QueryProblemNote from './QueryProblemNote.svelte';
  import { QUERY_LOOKS } from './verdicts';

  interface Props {
    report: ConsumerReport | null;
    problems: PlacedProblem[];
    onchoose: () => void;
  }
  const { report, problems, onchoose }: Props = $props();

  const groups = $derived(
    QUERY_VERDICTS.map((verdict) => ({
      verdict,
      queries: (report?.queries ?? []).filter((query) => reportedVerdict(query) === verdict),
    })).filter(({ queries }) => queries.length > 0),
  );
  const unplaced = $derived(
    QUERY_VERDICTS.flatMap((verdict) =>
      problems.filter(({ column, problem }) => !column && problem.verdict === verdict),
    ),
  );
</script>

<section class="card lines" aria-label="Queries">
  <header class="row spaced flow">
    <h3>Queries</h3>
    <span class="grow muted nowrap">
      {report ? `in ${plural(report.files, 'file')}` : 'None were checked.'}
    </span>
    {#each groups as { verdict, queries } (verdict)}
      <Badge {...QUERY_LOOKS[verdict]}>
        {QUERY_VERDICT_LABELS[verdict]}: {count(queries.length)}
      </Badge>
    {/each}
    {#if !report}
      <button type="button" class="link" onclick={onchoose}>Name a folder of queries…</button>
    {/if}
  </header>
  <Capped items={unplaced} page={20}>
    {#snippet children(shown)}
      {#each shown as placed, index (index)}<QueryProblemNote {placed} />{/each}
    {/snippet}
  </Capped>
  {#if groups.length > 0}
    <Sheet
      label="Verdicts on the queries"
      items={groups.flatMap(({ queries }) => queries)}
      page={30}
    >
      {#snippet row(query)}
        {const { file, line, tables } = $derived(query)}
        {const verdict = $derived(reportedVerdict(query))}
        <td class="mono wrap">{oneLine(file)}<span class="muted">:{line}</span></td>
        <td class="muted wrap">{oneLine(tables.join(', '))}</td>
        <td class="number toned" data-tone={QUERY_LOOKS[verdict].tone}>
          {QUERY_VERDICT_LABELS[verdict]}
        </td>
      {/snippet}
    </Sheet>
  {/if}
</section>

<style>
  section {
    padding: 8px 10px 8px 15px;
  }
  h3 {
    font-size: 13px;
  }
</style>

<!-- @component A migration's statements in order, each with its verdict and its findings. -->
<script lang="ts">
  import { tick } from 'svelte';
  import { groupsByKey } from '../../../src-main/contract/groups';
  import { fails, type MigrationReview } from '../../../src-main/contract/migrations';
  import Capped from '../../ui/Capped.svelte';
  import { scrollable } from '../../ui/scrollable';
  import FindingNote from './FindingNote.svelte';
  import StatementCard from './StatementCard.svelte';

  const { review, timeZone }: { review: MigrationReview; timeZone: string | undefined } = $props();

  let pane = $state<HTMLElement>();
  let wanted = $state<number>();

  const { statements, tables } = $derived(review);
  /** Statements can share a line, so a finding goes to one on its table where there is one. */
  const findings = $derived(
    groupsByKey(
      review.findings.filter(({ line }) => line !== null),
      ({ line, table }) => {
        const there = statements.filter(
          (one) => one.line <= (line ?? 0) && one.endLine >= (line ?? 0),
        );
        return there.findLast((one) => one.table === table) ?? there.at(-1);
      },
    ),
  );

  export function show(line: number): void {
    wanted = line;
    void tick().then(() => pane?.querySelector<HTMLElement>(`[data-line="${line}"]`)?.focus());
  }
</script>

<section class="scroll" aria-label="Statements" bind:this={pane} {@attach scrollable}>
  <Capped
    items={statements}
    matters={(one) => one.line === wanted || (findings.get(one)?.some(fails) ?? false)}
  >
    {#snippet children(shown)}
      <ol>
        {#each shown as statement, index (index)}
          {const address = $derived(tables.find(({ name }) => name === statement.table)?.address)}
          {#key address?.table}
            <StatementCard
              {statement}
              {address}
              {timeZone}
              findings={findings.get(statement) ?? []}
            />
          {/key}
        {/each}
      </ol>
    {/snippet}
  </Capped>
  {#each findings.get(undefined) ?? [] as finding, index (index)}
    <div class="padded"><FindingNote {finding} namesTable /></div>
  {/each}
</section>

<style>
  section > :global(p) {
    padding: 8px 16px;
  }
</style>

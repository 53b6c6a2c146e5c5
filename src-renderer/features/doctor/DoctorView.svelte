<script lang="ts">
  import { worstGrade, type Grade, type History } from '../../../src-main/contract/doctor';
  import { count } from '../../../src-main/contract/text';
  import { query } from '../../calls/query.svelte';
  import { getSession } from '../../state/session.svelte';
  import { zoneOf } from '../../state/time-zone';
  import { workspace } from '../../state/workspace.svelte';
  import Button from '../../ui/Button.svelte';
  import ErrorBanner from '../../ui/ErrorBanner.svelte';
  import Loadable from '../../ui/Loadable.svelte';
  import PathText from '../../ui/PathText.svelte';
  import Section from '../../ui/Section.svelte';
  import { FolderSearch, LifeBuoy, RefreshCw, X } from '../../ui/icons';
  import { scrollable } from '../../ui/scrollable';
  import CheckList from './CheckList.svelte';
  import FindingCard from './FindingCard.svelte';
  import FolderDialog from './FolderDialog.svelte';
  import HistoryChoice from './HistoryChoice.svelte';
  import PastRepairs from './PastRepairs.svelte';
  import Verdict from './Verdict.svelte';
  import { diagnoses } from './diagnoses.svelte';
  import { isDamage } from './looks';

  const PAGE = 30;
  const session = getSession();
  const { address } = session;
  let deep = $state(false);
  let backup = $state<string>();
  let asking = $state<'backup' | 'salvage' | null>(null);
  let skipUnreadable = $state(false);
  let shown = $state(PAGE);

  const search = $derived({ deep: deep || undefined, backup });
  const diagnosis = query('doctor.table', () => ({ address, ...search }));

  $effect(() => {
    if (diagnosis.value) diagnoses.record(address, diagnosis.value);
  });

  function repair(accept: Grade, advice = false): void {
    workspace.review(address, { kind: 'repair', accept, ...search, ...(advice && { advice }) });
  }

  function choose({ name, grade }: History): void {
    const accept = worstGrade(['inferred', grade]);
    workspace.review(address, { kind: 'repair', accept, ...search, choose: [name] });
  }

  function salvage(to: string): void {
    workspace.review(address, {
      kind: 'salvage',
      to,
      ...zoneOf(address),
      ...(skipUnreadable && { accept: 'lossy' }),
    });
  }
</script>

<div class="toolbar">
  <Button icon={RefreshCw} onclick={() => workspace.reloads++}>Check again</Button>
  <label
    class="row"
    title="Finds torn pages, wrong types and wrong statistics, and takes as long as reading the table"
  >
    <input type="checkbox" bind:checked={deep} /> Read every row
  </label>
  <span class="grow row end">
    {#if backup !== undefined}
      <span class="muted">Backup</span><PathText path={backup} />
      <Button icon={X} tip="Stop using the backup" onclick={() => (backup = undefined)} />
    {/if}
  </span>
  {#if backup === undefined}
    <Button icon={FolderSearch} onclick={() => (asking = 'backup')}>Use a backup…</Button>
  {/if}
  <Button icon={LifeBuoy} onclick={() => (asking = 'salvage')}>Salvage…</Button>
</div>
<Loadable task={diagnosis} label="Examining the table">
  {#snippet children(found)}
    {const findings = $derived(found.findings.slice(0, shown))}
    {const open = $derived(found.findings.filter(({ choice }) => choice))}
    <div class="scroll padded page" {@attach scrollable}>
      <div class="columns lines">
        {#if open.length > 0}
          <div class="stack wide">
            <Verdict diagnosis={found} onrepair={repair} />
            {#each open as { path, title, choice } (path + title)}
              {#if choice}
                <HistoryChoice {title} {choice} search={{ address, ...search }} onchoose={choose} />
              {/if}
            {/each}
          </div>
        {/if}
        <div class="stack">
          {#if open.length === 0}<Verdict diagnosis={found} onrepair={repair} />{/if}
          {#each found.obstacles as error, index (index)}
            <ErrorBanner {error} tone="warning" inset />
          {/each}
          {#if found.repairs.length > 0}
            <Section title="Repairs made"><PastRepairs repairs={found.repairs} /></Section>
          {/if}
          {#each [true, false] as damage (damage)}
            {const some = $derived(findings.filter((finding) => isDamage(finding) === damage))}
            {#if some.length > 0}
              <Section title={damage ? 'Damage' : 'Advice'}>
                {#each some as finding, index (index)}
                  <FindingCard
                    {finding}
                    root={found.table.location}
                    onrepair={(grade) => repair(grade, true)}
                  />
                {/each}
              </Section>
            {/if}
          {/each}
          {#if found.findings.length > shown}
            <div>
              <Button onclick={() => (shown += PAGE)}>
                Show more of the {count(found.findings.length)} findings
              </Button>
            </div>
          {/if}
        </div>
        <Section title="Checks" card><CheckList checks={found.checks} /></Section>
      </div>
    </div>
  {/snippet}
</Loadable>

{#if asking === 'backup'}
  <FolderDialog
    title="Use a backup"
    action="Search it"
    initial=""
    onchoose={(folder) => (backup = folder)}
    onclose={() => (asking = null)}
  >
    <p class="muted">
      It may hold a copy of the whole table, or a few of its files. Each is checked against the
      table’s metadata before it is offered. Nothing in the folder is changed.
    </p>
  </FolderDialog>
{:else if asking === 'salvage'}
  <FolderDialog
    title="Salvage into a new table"
    action="Review…"
    initial={diagnosis.value ? `${diagnosis.value.table.location}-salvaged` : ''}
    onchoose={salvage}
    onclose={() => (asking = null)}
  >
    <p class="muted">
      Copies the rows of the last good {session.noun} into a new or empty folder. This table is not changed.
    </p>
    <label class="row">
      <input type="checkbox" bind:checked={skipUnreadable} /> Leave out files that cannot be read
    </label>
  </FolderDialog>
{/if}

<style>
  .end {
    justify-content: flex-end;
  }
  .page {
    container-type: inline-size;
  }
  .columns {
    align-items: start;
    gap: 16px;
    max-width: 1240px;
  }
  .columns > .stack {
    gap: 14px;
  }
  .wide {
    grid-column: 1 / -1;
  }
  @container (min-width: 860px) {
    .columns {
      grid-template-columns: minmax(0, 1fr) clamp(300px, 34%, 400px);
    }
  }
</style>

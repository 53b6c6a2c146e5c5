<!-- @component Every change to one row, newest first. -->
<script lang="ts">
  import { MAX_PAGE } from '../../../src-main/contract/rows';
  import { count, plural } from '../../../src-main/contract/text';
  import { undoneCommits } from '../../../src-main/contract/undone';
  import { host } from '../../calls/host';
  import { follow, query } from '../../calls/query.svelte';
  import { getSession } from '../../state/session.svelte';
  import { oneLine } from '../../text/names';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import Capped from '../../ui/Capped.svelte';
  import { returnFocus } from '../../ui/focus';
  import { X } from '../../ui/icons';
  import Loadable from '../../ui/Loadable.svelte';
  import { scrollable } from '../../ui/scrollable';
  import type { CommitFlags } from '../history/flags.svelte';
  import KeyPicker from '../keys/KeyPicker.svelte';
  import { keyPredicate } from '../keys/predicate';
  import CoverageNotes from '../table/CoverageNotes.svelte';
  import { rowEvents } from './changes';
  import RowEventCard from './RowEventCard.svelte';
  import type { Subject } from './tracing.svelte';

  interface Props {
    subject: Subject;
    flags: CommitFlags;
    onclose: () => void;
  }

  const { subject, flags, onclose }: Props = $props();

  const session = getSession();
  const { key } = session;
  const where = $derived(keyPredicate(subject.columns, key.columns, [subject.cells]));
  const title = $derived(
    where ?? `Row ${count(subject.row + 1)} of ${session.name(subject.version)}`,
  );

  const changes = follow(
    () => {
      const { listing, row, version } = subject;
      const { address, at, timeZone } = listing;
      // A key follows the row into later commits. A place names it in one version only.
      return where === undefined
        ? { ...listing, at: version ?? at, row, key: key.columns }
        : { address, at, timeZone, where, key: key.columns };
    },
    async (input, options) => {
      const read = (offset: number) =>
        'row' in input
          ? host.call('blame.row', { ...input, offset, limit: MAX_PAGE }, options)
          : host.call('blame.changes', { ...input, offset, limit: MAX_PAGE }, options);
      const page = await read(0);
      return page.total > MAX_PAGE ? read(page.total - MAX_PAGE) : page;
    },
  );

  // A commit that was undone for this row has the undoing among the row's changes.
  const history = query('history.page', () =>
    changes.value?.commits.some(({ category }) => category === 'restore')
      ? { address: session.address, limit: MAX_PAGE }
      : null,
  );
  const undone = $derived(undoneCommits(history.value?.commits ?? []));

  // Another row's changes must not stand under this row's title.
  $effect.pre(() => {
    if (title) changes.value = undefined;
  });

  function close(): void {
    onclose();
    setTimeout(returnFocus);
  }
</script>

<aside class="fill" aria-label="Row history">
  <header class="row strip">
    <div class="grow">
      <h2 class="caption">Row history</h2>
      <p class="mono truncate" {title}>{oneLine(title)}</p>
    </div>
    <Button icon={X} tip="Close the row’s history" onclick={close} />
  </header>
  {#if key.columns.length === 0 && !key.suggestion.running}
    <Banner tone="accent">
      Without a key or row tracking, a row cannot be followed back through an update.
    </Banner>
  {/if}
  <Loadable task={changes} label="Following the row">
    {#snippet children(page)}
      {const events = $derived(rowEvents(page, subject.column))}
      {const { coverage, total } = $derived(page)}
      <div class="scroll" {@attach scrollable}>
        <Capped items={events} page={50}>
          {#snippet children(shown)}
            <ol aria-label="Changes to the row">
              {#each shown as event, index (index)}
                <RowEventCard
                  {event}
                  {where}
                  column={subject.column}
                  isUndone={undone.has(event.commit.version)}
                  flags={flags.at(event.commit.version)}
                />
              {/each}
            </ol>
          {/snippet}
        </Capped>
        <p class="end small muted">
          {#if total > events.length}
            {plural(total - events.length, 'older change')} can be listed by lakewright blame.
          {:else if coverage.start === 'creation'}
            Traced back to the table’s creation. Commits that only rewrote the row are left out.
          {:else}
            Retained history ends at {session.name(coverage.first)}.
          {/if}
        </p>
        <CoverageNotes {coverage} />
      </div>
    {/snippet}
  </Loadable>
  <footer class="row">
    <span class="grow small muted">
      {#if key.isSuggested}
        A suggested key.
        <button type="button" class="link" onclick={() => key.choose(key.columns)}>
          Remember it
        </button>
      {:else}Followed by{/if}
    </span>
    <KeyPicker columns={subject.columns} tableKey={key} />
  </footer>
</aside>

<style>
  header {
    height: 38px;
    padding: 0 6px 0 14px;
    line-height: 1.3;
  }
  ol {
    padding: 8px 8px 0;
  }
  .end {
    padding: 2px 16px 8px 48px;
  }
  footer {
    flex: none;
    padding: 6px 8px 6px 14px;
    border-top: 1px solid var(--border);
  }
  footer .link {
    text-decoration: underline;
  }
</style>

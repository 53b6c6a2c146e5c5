<!-- @component Rows of a choice's table: what was written when, and which histories take it. -->
<script lang="ts">
  import type { Choice } from '../../../src-main/contract/doctor';
  import { fateOf } from '../../../src-main/contract/doctor-text';
  import { count } from '../../../src-main/contract/text';
  import { capitalised } from '../../text/names';
  import { exactTime } from '../../text/time';
  import { CircleAlert, FileText, GitCommitHorizontal } from '../../ui/icons';
  import Mark from '../../ui/Mark.svelte';
  import PathText from '../../ui/PathText.svelte';
  import { historyTone } from './looks';

  const { choice }: { choice: Choice } = $props();

  const PAGE = 12;
  const kinds = {
    sound: { label: 'Sound', tone: 'success', icon: GitCommitHorizontal },
    damaged: { label: 'Damaged', tone: 'danger', icon: CircleAlert },
    unnamed: { label: 'Nothing names it', tone: 'warning', icon: FileText },
  };
  let shown = $state(PAGE);

  const { timeline, histories } = $derived(choice);
</script>

<tbody aria-label="Timeline of the evidence">
  <tr class="part">
    <th scope="rowgroup" class="caption">Timeline of the evidence</th>
    {#each histories as { name } (name)}<td class="lane"></td>{/each}
  </tr>
  {#each timeline.slice(0, shown) as trace, place (place)}
    {const isAgreed = $derived(histories.every((one) => fateOf(trace, one, choice) === 'kept'))}
    <tr class={['trace', { first: place === 0, last: place === timeline.length - 1 }]}>
      <th scope="row">
        <div class="what">
          <Mark {...kinds[trace.kind]} />
          <strong class="truncate">{trace.label}</strong>
          <time class="small muted number" datetime={trace.time} title={trace.time}>
            {exactTime(trace.time)}
          </time>
          <span class="file row"><PathText path={trace.path} /></span>
        </div>
      </th>
      {#each histories as history, index (history.name)}
        {const fate = $derived(fateOf(trace, history, choice))}
        <td class="lane" data-fate={fate} data-tone={historyTone(index)}>
          <span class="row spaced">
            <span class="node"></span>{isAgreed ? '' : capitalised(fate)}
          </span>
        </td>
      {/each}
    </tr>
  {/each}
  {#if timeline.length > shown}
    <tr>
      <td class="more">
        <button type="button" class="link" onclick={() => (shown += 100)}>
          Show more ({count(timeline.length - shown)} left)
        </button>
      </td>
      {#each histories as { name } (name)}<td class="lane"></td>{/each}
    </tr>
  {/if}
</tbody>

<style>
  .trace th {
    font-weight: 400;
  }
  .what {
    display: grid;
    grid-template-columns: 14px minmax(0, 1fr) auto;
    align-items: center;
    gap: 0 8px;
    padding-bottom: 9px;
  }
  .file {
    grid-column: 2 / -1;
    color: var(--muted);
  }
  .trace td {
    position: relative;
  }
  /* A history's line runs through the middle of its nodes. */
  .trace td::before {
    position: absolute;
    inset: 0 auto 0 19px;
    width: 2px;
    background: var(--tone);
    content: '';
    opacity: 0.45;
  }
  .first td::before {
    top: 8px;
  }
  .last td::before {
    bottom: calc(100% - 9px);
  }
  .trace td > span {
    height: 18px;
  }
  .node {
    position: relative;
    flex: none;
    width: 12px;
    height: 12px;
    border: 2px solid var(--tone);
    border-radius: 50%;
    background: var(--tone);
  }
  [data-fate='kept'] .node {
    scale: 0.67;
  }
  [data-fate='rebuilt'] .node {
    background: var(--surface);
  }
  [data-fate='taken in'] {
    color: var(--tone);
    font-weight: 600;
  }
  [data-fate='left out'],
  [data-fate='replaced'] {
    color: var(--faint);
  }
  [data-fate='left out'] .node,
  [data-fate='replaced'] .node {
    margin-left: 20px;
    border: 1.5px dashed var(--faint);
    background: none;
  }
  .more button {
    margin-bottom: 9px;
  }
</style>

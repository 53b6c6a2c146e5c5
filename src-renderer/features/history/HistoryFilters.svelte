<script lang="ts">
  import { commitCategories, type CommitCategory } from '../../../src-main/contract/history';
  import Button from '../../ui/Button.svelte';
  import Field from '../../ui/Field.svelte';
  import { ListFilter } from '../../ui/icons';
  import Popover from '../../ui/Popover.svelte';
  import SearchField from '../../ui/SearchField.svelte';
  import { categoryLooks } from './categories';
  import type { HistoryFilter } from './feed.svelte';

  let { filter = $bindable() }: { filter: HistoryFilter } = $props();

  const DAY_EDGES = { since: 'T00:00:00.000', until: 'T23:59:59.999' };
  const categories = $derived(filter?.categories ?? []);
  const isNarrowed = $derived(Boolean(filter?.categories ?? filter?.since ?? filter?.until));

  function update(change: NonNullable<HistoryFilter>): void {
    const next = { ...filter, ...change };
    filter = Object.values(next).some(Boolean) ? next : undefined;
  }

  function toggle(category: CommitCategory): void {
    const next = commitCategories.filter(
      (other) => categories.includes(other) !== (other === category),
    );
    update({ categories: next.length > 0 ? next : undefined });
  }

  function localDay(iso: string | undefined): string {
    if (iso === undefined) return '';
    const time = new Date(iso);
    return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  }
</script>

{#snippet day(label: string, edge: keyof typeof DAY_EDGES)}
  <Field
    {label}
    type="date"
    max="9999-12-30"
    value={localDay(filter?.[edge])}
    onenter={(value) =>
      update({ [edge]: value ? new Date(value + DAY_EDGES[edge]).toISOString() : undefined })}
  />
{/snippet}

<div class="toolbar">
  <SearchField
    label="Search commits"
    bind:value={() => filter?.text ?? '', (text: string) => update({ text: text || undefined })}
  />
  <Popover
    variant="framed"
    icon={ListFilter}
    tip="Filter by kind and date"
    aria-pressed={isNarrowed}
  >
    {#snippet panel()}
      <div class="panel padded">
        {#each commitCategories as category (category)}
          <label class="row">
            <input
              type="checkbox"
              checked={categories.includes(category)}
              onchange={() => toggle(category)}
            />
            {categoryLooks[category].label}
          </label>
        {/each}
        {@render day('From', 'since')}
        {@render day('Until', 'until')}
        <Button
          refusal={filter ? undefined : 'No filter is set.'}
          onclick={() => (filter = undefined)}
        >
          Clear
        </Button>
      </div>
    {/snippet}
  </Popover>
</div>

<style>
  .panel {
    display: grid;
    grid-template-columns: 130px 130px;
    gap: 8px 10px;
  }
</style>

<script lang="ts">
  import type { PartitionEntry, SchemaCheck } from '../../../src-main/contract/schema';
  import { describeTransform } from '../../../src-main/contract/schema-edits';
  import { oneLine } from '../../text/names';
  import Button from '../../ui/Button.svelte';
  import { Minus, Undo2 } from '../../ui/icons';
  import ClauseField from './ClauseField.svelte';
  import EditRow from './EditRow.svelte';
  import EditSheet from './EditSheet.svelte';
  import type { SchemaDraftState } from './draft.svelte';
  import { isSame } from './edit-list';

  const { draft, check }: { draft: SchemaDraftState; check: SchemaCheck } = $props();

  const removalOf = ({ column, transform }: PartitionEntry) =>
    draft.edits.findIndex(
      (edit) =>
        edit.op === 'drop-partition' && isSame([edit.column, edit.transform], [column, transform]),
    );
  const rows = $derived([
    ...check.rules.partitioning.map((entry) => ({
      ...entry,
      index: removalOf(entry),
      isNew: false,
    })),
    ...draft.edits.flatMap((edit, index) => {
      if (edit.op !== 'add-partition') return [];
      const { column, transform } = edit;
      return [
        {
          label: describeTransform(transform, column.join('.')),
          column,
          transform,
          index,
          isNew: true,
        },
      ];
    }),
  ]);
</script>

<EditSheet title="Partitioning" headings={[['Partition field', 'auto']]}>
  {#each rows as { label, column, transform, index, isNew }, place (place)}
    {const isDropped = $derived(index >= 0 && !isNew)}
    <EditRow verdicts={[check.edits[index]]} {isDropped}>
      <td><p class={['mono truncate', { struck: isDropped }]}>{oneLine(label)}</p></td>
      {#snippet actions()}
        {#if index < 0}
          <Button
            icon={Minus}
            tip="Stop partitioning by {label}"
            onclick={() =>
              draft.change([...draft.edits, { op: 'drop-partition', column, transform }])}
          />
        {:else}
          <Button
            icon={Undo2}
            tip="Undo the edit of {label}"
            onclick={() => draft.replace(index, null)}
          />
        {/if}
      {/snippet}
    </EditRow>
  {/each}
  {#snippet adder()}
    <ClauseField
      {draft}
      label="New partition field"
      prefix="ADD PARTITION FIELD "
      placeholder="Add a field: region, day(ordered_at), bucket(16, id)…"
    />
  {/snippet}
</EditSheet>

<style>
  p {
    padding-left: 7px;
  }
</style>

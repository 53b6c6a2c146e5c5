<script lang="ts">
  import type { ColumnLineage } from '../../../src-main/contract/schema';
  import type { SchemaEdit } from '../../../src-main/contract/schema-edits';
  import { count } from '../../../src-main/contract/text';
  import { getSession } from '../../state/session.svelte';
  import Choices from '../../ui/Choices.svelte';
  import ViewPanel from '../table/ViewPanel.svelte';
  import SchemaEditor from './SchemaEditor.svelte';
  import SchemaReview from './SchemaReview.svelte';
  import SchemaTimeline from './SchemaTimeline.svelte';
  import { SchemaDraftState } from './draft.svelte';

  const draft = new SchemaDraftState(getSession());
  let tab = $state<'edit' | 'timeline' | 'review'>('edit');

  function restore({ path, ids }: ColumnLineage, isNameTaken: boolean): void {
    const as = isNameTaken ? `${path.at(-1) ?? ''}_restored` : undefined;
    draft.add({ op: 'restore', column: path, as, basis: { ids } });
    tab = 'edit';
  }

  function adopt(edits: SchemaEdit[]): void {
    draft.change([...draft.edits, ...edits]);
    tab = 'edit';
  }
</script>

{#snippet switcher()}
  <Choices
    label="Schema view"
    bind:value={tab}
    choices={{
      edit: {
        label: 'Edit',
        detail: draft.edits.length > 0 ? count(draft.edits.length) : undefined,
      },
      timeline: 'Lineage',
      review: 'Review',
    }}
  />
{/snippet}

<ViewPanel label="Schema editor" visible={tab === 'edit'}>
  <SchemaEditor {draft} {switcher} />
</ViewPanel>
<ViewPanel label="Schema lineage" visible={tab === 'timeline'}>
  <div class="toolbar">{@render switcher()}</div>
  <SchemaTimeline onrestore={restore} />
</ViewPanel>
<ViewPanel label="Schema review" visible={tab === 'review'}>
  <SchemaReview {switcher} onedit={adopt} />
</ViewPanel>

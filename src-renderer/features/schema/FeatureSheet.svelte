<!-- @component The protocol features that can be dropped, or that shut readers out. -->
<script lang="ts">
  import type { ProtocolFeature, SchemaCheck } from '../../../src-main/contract/schema';
  import { capitalised } from '../../text/names';
  import Button from '../../ui/Button.svelte';
  import { Minus, Undo2 } from '../../ui/icons';
  import EditRow from './EditRow.svelte';
  import EditSheet from './EditSheet.svelte';
  import type { SchemaDraftState } from './draft.svelte';

  const { draft, check }: { draft: SchemaDraftState; check: SchemaCheck } = $props();

  const features = $derived(
    (check.rules.features ?? []).filter(
      ({ isRemovable, affects }) => isRemovable || affects !== 'writers',
    ),
  );
  const removalOf = ({ name }: ProtocolFeature) =>
    draft.edits.findIndex(
      (edit) =>
        edit.op === 'drop-feature' &&
        [name, name.replace(/-preview$/, '')].some(
          (own) => own.toLowerCase() === edit.feature.toLowerCase(),
        ),
    );
</script>

{#if features.length > 0}
  <EditSheet
    title="Features"
    headings={[
      ['Protocol feature', '40%'],
      ['Needed by', 'auto'],
    ]}
  >
    {#each features as feature (feature.name)}
      {const { name, affects, isRemovable } = $derived(feature)}
      {const index = $derived(removalOf(feature))}
      <EditRow verdicts={[check.edits[index]]} isDropped={index >= 0}>
        <td><p class={['mono truncate', { struck: index >= 0 }]}>{name}</p></td>
        <td><p class="truncate muted">{capitalised(affects)}</p></td>
        {#snippet actions()}
          {#if index < 0}
            <Button
              icon={Minus}
              tip="Drop the feature {name}"
              refusal={isRemovable ? undefined : `The format has no way to drop ${name}.`}
              onclick={() => draft.change([...draft.edits, { op: 'drop-feature', feature: name }])}
            />
          {:else}
            <Button
              icon={Undo2}
              tip="Keep the feature {name}"
              onclick={() => draft.replace(index, null)}
            />
          {/if}
        {/snippet}
      </EditRow>
    {/each}
  </EditSheet>
{/if}

<style>
  p {
    padding-left: 7px;
  }
</style>

<script lang="ts">
  import { getSession } from '../../state/session.svelte';
  import Choices from '../../ui/Choices.svelte';
  import ViewPanel from '../table/ViewPanel.svelte';
  import DataFiles from './DataFiles.svelte';
  import MetadataTree from './MetadataTree.svelte';

  const session = getSession();
  let tab = $state<'data' | 'metadata'>('data');
</script>

{#snippet switcher()}
  <Choices
    label="Kind of file"
    bind:value={tab}
    choices={{ data: 'Data files', metadata: 'Metadata' }}
  />
{/snippet}

<ViewPanel label="Data files" visible={tab === 'data'}><DataFiles {switcher} /></ViewPanel>
<ViewPanel label="Metadata files" visible={tab === 'metadata'}>
  <div class="toolbar">
    {@render switcher()}
    <p class="grow truncate muted">
      The files that define this {session.noun}, from its root down to its data.
    </p>
  </div>
  {#key session.reading.at}<MetadataTree />{/key}
</ViewPanel>

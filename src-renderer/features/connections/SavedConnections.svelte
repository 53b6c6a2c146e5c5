<script lang="ts">
  import type { SavedConnection } from '../../../src-main/contract/connections';
  import { workspace } from '../../state/workspace.svelte';
  import Button from '../../ui/Button.svelte';
  import { Cloud, Pencil } from '../../ui/icons';
  import WelcomeItem from '../../ui/WelcomeItem.svelte';
  import { toneOf } from './colours';

  const { connections }: { connections: SavedConnection[] } = $props();

  const edit = (saved: SavedConnection) => workspace.show({ name: 'connect', saved });
</script>

<ul>
  {#each connections as saved (saved.id)}
    {const lacksSecrets = $derived(saved.secrets === 'missing')}
    <WelcomeItem
      compact
      icon={Cloud}
      tone={toneOf[saved.colour]}
      title={saved.name}
      detail={lacksSecrets ? `${saved.location} · Enter its secrets again` : saved.location}
      onclick={() =>
        lacksSecrets ? edit(saved) : workspace.open({ kind: 'folder', path: saved.location })}
    >
      <Button icon={Pencil} tip="Edit {saved.name}" onclick={() => edit(saved)} />
    </WelcomeItem>
  {/each}
</ul>

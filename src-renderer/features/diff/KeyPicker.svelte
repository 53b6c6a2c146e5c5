<script lang="ts">
  import type { Column } from '../../../src-main/contract/tables';
  import { toggled } from '../../text/lists';
  import { oneLine } from '../../text/names';
  import Capped from '../../ui/Capped.svelte';
  import { KeyRound } from '../../ui/icons';
  import Popover from '../../ui/Popover.svelte';

  let { columns, key = $bindable() }: { columns: Column[]; key: string[] } = $props();
</script>

<Popover
  icon={KeyRound}
  aria-pressed={key.length > 0}
  tip="Match rows by a key, to see which cells changed"
>
  <span class="key truncate">{key.length > 0 ? key.join(', ') : 'No key'}</span>
  {#snippet panel()}
    <div class="menu" role="group" aria-label="Key columns">
      <p class="menu-item caption">Columns that identify a row</p>
      <Capped
        items={columns}
        matters={({ name }) => key.includes(name)}
        nameOf={({ name }) => name}
      >
        {#snippet children(shown)}
          {#each shown as { name, type } (name)}
            <label class="menu-item hoverable">
              <input
                type="checkbox"
                checked={key.includes(name)}
                onchange={() => (key = toggled(key, name))}
              />
              <span class="grow truncate">{oneLine(name)}</span>
              <span class="type mono muted truncate">{type}</span>
            </label>
          {/each}
        {/snippet}
      </Capped>
    </div>
  {/snippet}
</Popover>

<style>
  .key,
  .type {
    max-width: 120px;
  }
  @media (width < 960px) {
    .key {
      position: absolute;
      clip-path: inset(50%);
    }
  }
</style>

<script lang="ts">
  import { ContextMenu } from 'bits-ui';
  import type { Snippet } from 'svelte';
  import MenuItems from './MenuItems.svelte';
  import type { MenuEntry } from './types';

  const { entries, children }: { entries: MenuEntry[]; children: Snippet } = $props();
</script>

<ContextMenu.Root>
  <ContextMenu.Trigger class="fill" disabled={entries.length === 0}>
    {@render children()}
  </ContextMenu.Trigger>
  <ContextMenu.Portal>
    <ContextMenu.Content class="floating menu" collisionPadding={8}>
      <MenuItems {entries} />
    </ContextMenu.Content>
  </ContextMenu.Portal>
</ContextMenu.Root>

<script lang="ts">
  import { DropdownMenu } from 'bits-ui';
  import type { ComponentProps } from 'svelte';
  import Button from './Button.svelte';
  import MenuItems from './MenuItems.svelte';
  import type { MenuEntry } from './types';

  interface Props extends ComponentProps<typeof Button> {
    entries: MenuEntry[];
    align?: 'start' | 'end';
  }

  const { entries, align = 'end', ...button }: Props = $props();
</script>

<DropdownMenu.Root>
  <DropdownMenu.Trigger>
    {#snippet child({ props })}<Button
        dropdown={!!button.children}
        {...props}
        {...button}
      />{/snippet}
  </DropdownMenu.Trigger>
  <DropdownMenu.Portal>
    <DropdownMenu.Content class="floating menu" {align} sideOffset={4} collisionPadding={8}>
      <MenuItems {entries} />
    </DropdownMenu.Content>
  </DropdownMenu.Portal>
</DropdownMenu.Root>

<script lang="ts">
  import { Popover } from 'bits-ui';
  import type { ComponentProps, Snippet } from 'svelte';
  import Button from './Button.svelte';

  interface Props extends ComponentProps<typeof Button> {
    /** Also names the panel. */
    tip: string;
    open?: boolean;
    panel: Snippet;
  }

  let { open = $bindable(false), panel, ...button }: Props = $props();
</script>

<Popover.Root bind:open>
  <Popover.Trigger>
    {#snippet child({ props })}<Button
        dropdown={!!button.children}
        {...props}
        {...button}
      />{/snippet}
  </Popover.Trigger>
  <Popover.Portal>
    <Popover.Content
      class="floating"
      aria-label={button.tip}
      align="end"
      sideOffset={4}
      collisionPadding={8}
    >
      {@render panel()}
    </Popover.Content>
  </Popover.Portal>
</Popover.Root>

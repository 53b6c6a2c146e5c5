<script lang="ts">
  import { Tooltip } from 'bits-ui';
  import type { Snippet } from 'svelte';
  import type { HTMLButtonAttributes } from 'svelte/elements';

  interface Props extends HTMLButtonAttributes {
    text: string | undefined;
    /** Must spread its argument, which includes the other attributes given here, on a button. */
    trigger: Snippet<[Record<string, unknown>]>;
  }

  const { text, trigger, ...attributes }: Props = $props();
</script>

<Tooltip.Root disabled={!text} disableCloseOnTriggerClick={!!attributes['aria-disabled']}>
  <Tooltip.Trigger {...attributes as Tooltip.TriggerProps}>
    {#snippet child({ props })}{@render trigger(props)}{/snippet}
  </Tooltip.Trigger>
  <Tooltip.Portal>
    {#if text}<Tooltip.Content class="floating" sideOffset={5} collisionPadding={8} side="bottom">
        <p class="wrap" role="tooltip">{text}</p>
      </Tooltip.Content>{/if}
  </Tooltip.Portal>
</Tooltip.Root>

<style>
  p {
    max-width: 340px;
    padding: 5px 9px;
  }
</style>

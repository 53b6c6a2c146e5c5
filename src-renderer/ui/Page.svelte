<!-- @component The body of a view: a padded stack that scrolls, by keyboard too. -->
<script lang="ts">
  import type { HTMLAttributes } from 'svelte/elements';
  import { scrollable } from './scrollable';

  const { maxWidth, children, ...rest }: HTMLAttributes<HTMLElement> & { maxWidth?: string } =
    $props();
</script>

<section class="scroll padded" {...rest} {@attach scrollable}>
  <div class="stack" style:max-width={maxWidth}>{@render children?.()}</div>
</section>

<script lang="ts">
  import type { ComponentProps } from 'svelte';
  import type { ErrorData } from '../../src-main/contract/errors';
  import Banner from './Banner.svelte';
  import ErrorText from './ErrorText.svelte';

  interface Props extends Partial<Omit<ComponentProps<typeof Banner>, 'children'>> {
    /** Nothing is shown without one. */
    error: ErrorData | null | undefined;
  }
  const { error, tone = 'danger', ...banner }: Props = $props();
</script>

{#if error}<Banner {tone} {...banner}><ErrorText {error} /></Banner>{/if}

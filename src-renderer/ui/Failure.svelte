<script lang="ts">
  import type { Snippet } from 'svelte';
  import { errorTitles, type ErrorData } from '../../src-main/contract/errors';
  import Button from './Button.svelte';
  import Empty from './Empty.svelte';
  import ErrorText from './ErrorText.svelte';
  import { Ban, CircleAlert } from './icons';

  interface Props {
    error: ErrorData;
    onretry?: () => void;
    nextSteps?: Snippet | undefined;
  }

  const { error, onretry, nextSteps }: Props = $props();

  const isBenign = $derived(error.code === 'cancelled' || error.code === 'nothing-to-change');
</script>

<Empty
  icon={isBenign ? Ban : CircleAlert}
  tone={isBenign ? 'neutral' : 'danger'}
  title={errorTitles[error.code]}
>
  {#if error.code !== 'cancelled'}<ErrorText {error} />{/if}
  {#snippet actions()}
    {@render nextSteps?.()}
    {#if onretry}<Button onclick={onretry}>Try again</Button>{/if}
  {/snippet}
</Empty>

<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { ErrorCode, ErrorData } from '../../src-main/contract/errors';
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

  const titles: Record<ErrorCode, string> = {
    'invalid-input': 'That input is not valid',
    'invalid-expression': 'The filter is not valid',
    'not-found': 'Not found',
    'access-denied': 'Access denied',
    'outside-roots': 'Outside the served folders',
    'storage-failed': 'Storage failed',
    'not-a-table': 'No table here',
    'broken-table': 'The table is damaged',
    unsupported: 'Not supported',
    'version-unavailable': 'That version is not available',
    'files-missing': 'Files are missing',
    'read-only': 'The table is read-only',
    'unsafe-operation': 'Refused as unsafe',
    'nothing-to-change': 'Nothing to change',
    'invalid-plan': 'The plan is not valid',
    'table-replaced': 'The table has been replaced',
    'query-refused': 'Query refused',
    'query-failed': 'The query failed',
    'catalog-failed': 'The catalog failed',
    cancelled: 'Cancelled',
    'engine-stopped': 'The engine stopped',
    internal: 'Something went wrong',
  };
  const isBenign = $derived(error.code === 'cancelled' || error.code === 'nothing-to-change');
</script>

<Empty
  icon={isBenign ? Ban : CircleAlert}
  tone={isBenign ? 'neutral' : 'danger'}
  title={titles[error.code]}
>
  {#if error.code !== 'cancelled'}<ErrorText {error} />{/if}
  {#snippet actions()}
    {@render nextSteps?.()}
    {#if onretry}<Button onclick={onretry}>Try again</Button>{/if}
  {/snippet}
</Empty>

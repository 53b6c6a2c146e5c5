<!-- @component The review of a form's plan. Cancelling it returns to the form. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { isCreationIntent } from '../../../src-main/contract/imports';
  import type { Intent } from '../../../src-main/contract/plans';
  import type { TableAddress } from '../../../src-main/contract/tables';
  import { workspace } from '../../app/workspace.svelte';
  import PlanDialog from '../plan/PlanDialog.svelte';

  interface Props {
    source: { address: TableAddress; intent: Intent };
    onback: () => void;
    ondone: () => void;
  }

  const { source, onback, ondone }: Props = $props();

  const earlier = workspace.success;
  const isNewTable = untrack(() => isCreationIntent(source.intent));

  function onclose(): void {
    const { success } = workspace;
    if (!success || success === earlier) return onback();
    ondone();
    if (isNewTable) void workspace.reveal(success);
  }
</script>

<PlanDialog {source} {onclose} />

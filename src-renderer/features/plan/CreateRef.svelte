<script lang="ts">
  import type { Ref, TableAddress } from '../../../src-main/contract/tables';
  import { workspace } from '../../state/workspace.svelte';
  import Field from '../../ui/Field.svelte';
  import FormDialog from '../../ui/FormDialog.svelte';

  interface Props {
    address: TableAddress;
    refKind: Ref['kind'];
    at: string;
    onclose: () => void;
  }

  const { address, refKind, at, onclose }: Props = $props();

  let name = $state('');

  function review(): void {
    onclose();
    workspace.review(address, { kind: 'create-ref', refKind, name: name.trim(), at });
  }
</script>

<FormDialog title="Create a {refKind}" action="Review…" width={380} {onclose} onsubmit={review}>
  <Field label="Name" required pattern=".*\S.*" data-initial-focus bind:value={name} />
  <p class="muted">It will point at <span class="mono">{at}</span>.</p>
</FormDialog>

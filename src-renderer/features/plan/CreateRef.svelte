<script lang="ts">
  import type { Ref, TableAddress } from '../../../src-main/contract/tables';
  import { workspace } from '../../app/workspace.svelte';
  import Button from '../../ui/Button.svelte';
  import Dialog from '../../ui/Dialog.svelte';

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

<Dialog title="Create a {refKind}" width={380} {onclose} onsubmit={review}>
  <label class="labelled">
    <span class="caption">Name</span>
    <span class="field">
      <input bind:value={name} required pattern=".*\S.*" spellcheck="false" data-initial-focus />
    </span>
  </label>
  <p class="muted">It will point at <span class="mono">{at}</span>.</p>
  {#snippet footer()}
    <Button onclick={onclose}>Cancel</Button>
    <Button type="submit" variant="primary">Review…</Button>
  {/snippet}
</Dialog>

<!-- @component Asks for a folder, typed or chosen. -->
<script lang="ts">
  import { untrack, type Snippet } from 'svelte';
  import { host } from '../../calls/host';
  import Button from '../../ui/Button.svelte';
  import Dialog from '../../ui/Dialog.svelte';

  interface Props {
    title: string;
    action: string;
    initial: string;
    onchoose: (folder: string) => void;
    onclose: () => void;
    children: Snippet;
  }

  const { title, action, initial, onchoose, onclose, children }: Props = $props();

  let folder = $state(untrack(() => initial));

  async function browse(): Promise<void> {
    folder = (await host.desktop?.chooseFolder(title)) ?? folder;
  }

  function submit(): void {
    onchoose(folder.trim());
    onclose();
  }
</script>

<Dialog {title} width={520} {onclose} onsubmit={submit}>
  <div class="row entry">
    <label class="labelled grow">
      <span class="caption">Folder</span>
      <span class="field">
        <input
          class="mono"
          bind:value={folder}
          required
          pattern=".*\S.*"
          spellcheck="false"
          data-initial-focus
        />
      </span>
    </label>
    {#if host.desktop}<Button onclick={browse}>Choose…</Button>{/if}
  </div>
  {@render children()}
  {#snippet footer()}
    <Button onclick={onclose}>Cancel</Button>
    <Button type="submit" variant="primary">{action}</Button>
  {/snippet}
</Dialog>

<style>
  .entry {
    align-items: flex-end;
  }
</style>

<!-- @component Asks for a folder, typed or chosen. -->
<script lang="ts">
  import { untrack, type Snippet } from 'svelte';
  import { host } from '../../calls/host';
  import { fullPath } from '../../state/paths';
  import Button from '../../ui/Button.svelte';
  import Field from '../../ui/Field.svelte';
  import FormDialog from '../../ui/FormDialog.svelte';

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
    onchoose(fullPath(folder));
    onclose();
  }
</script>

<FormDialog {title} {action} width={520} {onclose} onsubmit={submit}>
  <Field label="Folder" mono required pattern=".*\S.*" data-initial-focus bind:value={folder}>
    {#if host.desktop}<Button onclick={browse}>Choose…</Button>{/if}
  </Field>
  {@render children()}
</FormDialog>

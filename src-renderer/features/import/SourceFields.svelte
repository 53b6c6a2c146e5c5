<!-- @component The files to read, and how to read them. `source.files` is empty until one is added. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import type { RowSource } from '../../../src-main/contract/sources';
  import { host } from '../../calls/host';
  import { fullPath } from '../../state/paths';
  import Button from '../../ui/Button.svelte';
  import Field from '../../ui/Field.svelte';
  import { FileText, X } from '../../ui/icons';
  import PathText from '../../ui/PathText.svelte';
  import ReadOptionFields from './ReadOptionFields.svelte';

  let { source = $bindable() }: { source: RowSource } = $props();

  let typed = $state('');
  // The form comes back after a review, and must not hide what has been set.
  let showOptions = $state(untrack(() => Object.keys(source).length > 1));

  const setFiles = (files: string[]) => (source = { ...source, files: [...new Set(files)] });

  function add(path: string | null | undefined): void {
    if (path) setFiles([...source.files, fullPath(path)]);
    typed = '';
  }
</script>

<Field
  label={source.files.length > 0 ? 'Another file' : 'File'}
  placeholder="The path of a JSON Lines, CSV or Parquet file"
  data-initial-focus
  bind:value={typed}
  onenter={add}
>
  {#if host.desktop}
    <Button onclick={async () => add(await host.desktop?.chooseFile('Choose a file of rows'))}>
      Choose…
    </Button>
  {/if}
</Field>
{#if source.files.length > 0}
  <ul aria-label="Files">
    {#each source.files as path (path)}
      <li class="row">
        <FileText /><span class="grow"><PathText {path} /></span>
        <Button
          icon={X}
          tip="Remove this file"
          onclick={() => setFiles(source.files.filter((other) => other !== path))}
        />
      </li>
    {/each}
  </ul>
  <details bind:open={showOptions}>
    <summary>
      <strong>Reading options</strong> <span class="muted">for what a file leaves in doubt</span>
    </summary>
    <ReadOptionFields bind:source />
  </details>
{/if}

<style>
  li {
    padding-left: 8px;
    border-radius: var(--radius);
    background: var(--hover);
  }
  li + li {
    margin-top: 3px;
  }
</style>

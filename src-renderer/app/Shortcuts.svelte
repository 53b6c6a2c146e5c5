<script lang="ts">
  import { host } from '../calls/host';
  import { viewChoices } from '../features/table/views';
  import Button from '../ui/Button.svelte';
  import Dialog from '../ui/Dialog.svelte';
  import { shortcut } from '../ui/keys';
  import Section from '../ui/Section.svelte';

  const { onclose }: { onclose: () => void } = $props();

  const groups: Record<string, Record<string, string>> = {
    Views: Object.fromEntries(
      viewChoices.map(({ label }, index) => [label, shortcut(String((index + 1) % 10))]),
    ),
    Everywhere: {
      ...(host.desktop && { 'Open a folder': shortcut('O') }),
      'Go to a table': shortcut('K'),
      'Hide or show the table list': shortcut('B'),
      ...(host.desktop && { 'New table from files': shortcut('N') }),
      Refresh: 'F5',
      'Open the context menu': 'Shift+F10',
      'Show shortcuts': shortcut('/'),
    },
    Charts: {
      Move: '← →',
      'Previous flagged commit': 'Page Down',
      'Next flagged commit': 'Page Up',
      'Zoom the races': '+ −',
    },
    Schema: {
      'Move a column': 'Alt+↑ ↓',
      'Undo an edit': shortcut('Z'),
      'Review the edits': shortcut('S'),
    },
    'Lists and SQL': {
      Move: '↑ ↓',
      'Close or open a folder': '← →',
      'Compare two commits': 'Shift+↑ ↓',
      'Run the query': shortcut('Enter'),
    },
    Grids: {
      'Extend the selection': 'Shift+arrows',
      'Go to an edge': shortcut('arrows'),
      'Select all': shortcut('A'),
      Copy: shortcut('C'),
      'Show the whole value': 'Enter',
      'Resize the column': 'Alt+← →',
      'Edit the cell': 'F2',
      'Set it to NULL': 'Delete',
    },
  };
</script>

<Dialog title="Keyboard shortcuts" width={790} {onclose}>
  <div class="groups">
    {#each Object.entries(groups) as [title, keys] (title)}
      <Section {title}>
        {#each Object.entries(keys) as [label, key] (label)}
          <p class="row"><span class="grow muted">{label}</span><kbd>{key}</kbd></p>
        {/each}
      </Section>
    {/each}
  </div>
  {#snippet footer()}<Button data-initial-focus onclick={onclose}>Close</Button>{/snippet}
</Dialog>

<style>
  .groups {
    columns: 3;
    column-gap: 28px;
  }
  .groups > :global(*) {
    margin-bottom: 14px;
    gap: 4px;
    break-inside: avoid;
  }
</style>

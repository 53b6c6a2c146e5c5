<script lang="ts">
  import type { Snippet } from 'svelte';
  import { themes } from '../../src-main/contract/host';
  import { settings } from '../calls/settings.svelte';
  import { toneOf } from '../features/connections/colours';
  import ConnectionButton from '../features/connections/ConnectionButton.svelte';
  import { connectionOf } from '../features/connections/status.svelte';
  import { run } from '../state/commands';
  import { workspace } from '../state/workspace.svelte';
  import { announcement } from '../text/announcer.svelte';
  import { capitalised } from '../text/names';
  import Button from '../ui/Button.svelte';
  import { Keyboard, Monitor, Moon, PanelLeft, Sun } from '../ui/icons';
  import { shortcut } from '../ui/keys';
  import Menu from '../ui/Menu.svelte';

  const { children }: { children?: Snippet } = $props();

  const status = connectionOf(() => workspace.table?.address);
  const connection = $derived(status.value);
  const icons = { system: Monitor, light: Sun, dark: Moon };
  const entries = $derived(
    themes.map((theme) => ({
      label: capitalised(theme),
      icon: icons[theme],
      checked: theme === settings.current.theme,
      run: () => settings.setTheme(theme),
    })),
  );
</script>

<footer class="footer" aria-label="Status" data-tone={connection && toneOf[connection.colour]}>
  {#if connection}<ConnectionButton {connection} />{/if}
  {@render children?.()}
  <span class="grow truncate message" role="status" title={announcement.text}>
    {announcement.text}
  </span>
  <span class="row">
    {#if workspace.table}
      <Button
        icon={PanelLeft}
        tip="{workspace.showsTables ? 'Hide' : 'Show'} the table list ({shortcut('B')})"
        onclick={() => (workspace.showsTables = !workspace.showsTables)}
      />
    {/if}
    <Button
      icon={Keyboard}
      tip="Keyboard shortcuts ({shortcut('/')})"
      onclick={() => run({ name: 'show-shortcuts' })}
    />
    <Menu icon={icons[settings.current.theme]} tip="Theme" {entries} />
  </span>
</footer>

<style>
  footer {
    --control: 22px;
    padding-right: 6px;
    background: var(--panel);
    white-space: nowrap;
  }
  footer[data-tone] {
    padding-left: 2px;
    border-top-color: var(--tone);
    background: color-mix(in srgb, var(--tone) 16%, var(--panel));
    box-shadow: inset 0 1px var(--tone);
  }
  .message {
    color: var(--text);
    text-align: right;
  }
</style>

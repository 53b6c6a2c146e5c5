<script lang="ts">
  import type { Snippet } from 'svelte';
  import { themes } from '../../src-main/contract/host';
  import { settings } from '../calls/settings.svelte';
  import { capitalised } from '../text/names';
  import { announcement } from '../ui/announcer.svelte';
  import Button from '../ui/Button.svelte';
  import { Keyboard, Monitor, Moon, Sun } from '../ui/icons';
  import { shortcut } from '../ui/keys';
  import Menu from '../ui/Menu.svelte';
  import { run } from './commands';

  const { children }: { children?: Snippet } = $props();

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

<footer class="footer" aria-label="Status">
  {@render children?.()}
  <span class="grow truncate message" role="status" title={announcement.text}>
    {announcement.text}
  </span>
  <span class="row">
    <Button
      variant="ghost"
      icon={Keyboard}
      tip="Keyboard shortcuts ({shortcut('/')})"
      onclick={() => run({ name: 'show-shortcuts' })}
    />
    <Menu variant="ghost" icon={icons[settings.current.theme]} tip="Theme" {entries} />
  </span>
</footer>

<style>
  footer {
    --control: 22px;
    padding-right: 6px;
    background: var(--panel);
    white-space: nowrap;
  }
  .message {
    color: var(--text);
    text-align: right;
  }
</style>

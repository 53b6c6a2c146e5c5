<!-- @component A modal that is open while it is mounted. Focus starts on its `data-initial-focus` element. -->
<script lang="ts">
  import { Dialog } from 'bits-ui';
  import { onDestroy, type Snippet } from 'svelte';
  import { returnFocus } from './focus';
  import { scrollable } from './scrollable';

  interface Props {
    title: string;
    width?: number;
    /** Without a heading or padding; the title is then for screen readers alone. */
    bare?: boolean;
    /** Keeps its controls where they are while it grows. */
    atTop?: boolean | undefined;
    /** While true, Escape does not close it. */
    locked?: boolean;
    onclose: () => void;
    onsubmit?: () => void;
    children: Snippet;
    /** Stays in view below the children, however far they scroll. */
    pinned?: Snippet;
    footer?: Snippet;
  }

  const {
    title,
    width = 440,
    bare,
    atTop,
    locked,
    onclose,
    onsubmit,
    children,
    pinned,
    footer,
  }: Props = $props();

  let content = $state<HTMLElement | null>(null);

  onDestroy(() => setTimeout(returnFocus));

  function focusInitial(event: Event): void {
    event.preventDefault();
    const find = (selector: string) => content?.querySelector<HTMLElement>(selector);
    (find('[data-initial-focus]') ?? find('[type="submit"]') ?? content)?.focus();
  }

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    onsubmit?.();
  }
</script>

<Dialog.Root bind:open={() => true, () => onclose()}>
  <Dialog.Portal>
    <div class="overlay"></div>
    <Dialog.Content
      bind:ref={content}
      aria-label={bare ? title : undefined}
      escapeKeydownBehavior={locked ? 'ignore' : 'close'}
      interactOutsideBehavior={footer ? 'ignore' : 'close'}
      onOpenAutoFocus={focusInitial}
      onCloseAutoFocus={(event) => event.preventDefault()}
    >
      {#snippet child({ props })}
        <div {...props} class={['dialog floating', { bare, top: atTop }]} style:width="{width}px">
          <form class="fill" onsubmit={submit}>
            {#if !bare}<header class="ruled wrap"><Dialog.Title>{title}</Dialog.Title></header>{/if}
            <div class={['body stack', { padded: !bare }]} {@attach scrollable}>
              {@render children()}
            </div>
            {#if pinned}<div class="pinned stack spaced" {@attach scrollable}>
                {@render pinned()}
              </div>{/if}
            {#if footer}<footer class="row spaced">{@render footer()}</footer>{/if}
          </form>
        </div>
      {/snippet}
    </Dialog.Content>
  </Dialog.Portal>
</Dialog.Root>

<style>
  .overlay {
    position: fixed;
    inset: 0;
    z-index: 20;
    background: light-dark(#1c212852, #00000080);
  }
  .dialog {
    position: fixed;
    top: 50%;
    left: 50%;
    z-index: 20;
    display: flex;
    translate: -50% -50%;
    max-width: calc(100vw - 32px);
    max-height: calc(100vh - 32px);
    overflow: hidden;
    border-radius: 10px;
    background: var(--surface);
  }
  .top {
    top: 16px;
    translate: -50% 0;
  }
  .bare {
    top: 12vh;
    max-height: 76vh;
    translate: -50% 0;
  }
  header {
    padding: 13px 16px;
    font-size: 14px;
    font-weight: 600;
  }
  .body {
    min-height: 0;
    overflow: auto;
    outline-offset: -2px;
  }
  .pinned {
    flex: none;
    max-height: 40vh;
    padding: 10px 16px;
    overflow: auto;
    border-top: 1px solid var(--border);
  }
  .pinned:not(:has(> :global(*))) {
    display: none;
  }
  .body > :global(*),
  .pinned > :global(*) {
    flex: none;
  }
  footer {
    justify-content: flex-end;
    padding: 11px 16px;
    border-top: 1px solid var(--border);
    background: var(--panel);
  }
</style>

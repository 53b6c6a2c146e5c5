<!-- @component Mounts a view when it is first shown, then keeps it, so its selection and scroll survive. -->
<script lang="ts">
  import { tick, type Snippet } from 'svelte';
  import { getScope, setScope } from '../../calls/scope';
  import { getSession } from '../../state/session.svelte';
  import { rescueFocus } from '../../ui/focus';
  import Guard from '../../ui/Guard.svelte';

  const { label, visible, children }: { label: string; visible: boolean; children: Snippet } =
    $props();

  const session = getSession();
  const outer = getScope();
  let visited = $state(false);

  setScope({
    get revision() {
      return session.revision;
    },
    get visible() {
      return visible && outer.visible;
    },
  });
  $effect.pre(() => {
    if (visible) visited = true;
  });

  /** If the control that switched the view went with the old view, focuses the same one here. */
  function takeOver(panel: HTMLElement): void {
    if (!visible) return;
    const group = document.activeElement?.closest('[role="radiogroup"]')?.ariaLabel;
    const twin = [...panel.querySelectorAll('[aria-checked="true"]')].find(
      (choice) => choice.parentElement?.ariaLabel === group,
    );
    void tick().then(() => rescueFocus(twin, panel));
  }
</script>

{#if visited}
  <div
    class={['fill', { away: !visible }]}
    role="tabpanel"
    aria-label={label}
    inert={!visible}
    tabindex="-1"
    {@attach takeOver}
  >
    <Guard>{@render children()}</Guard>
  </div>
{/if}

<style>
  div {
    outline: none;
  }
  .away {
    position: absolute;
    inset: 0;
    visibility: hidden;
  }
</style>

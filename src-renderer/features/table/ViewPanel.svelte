<!-- @component Mounts a view when it is first shown, then keeps it, so its selection and scroll survive. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import { getScope, setScope } from '../../calls/scope';
  import Guard from '../../ui/Guard.svelte';
  import { getSession } from './session.svelte';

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
</script>

{#if visited}
  <div class={['fill', { away: !visible }]} role="tabpanel" aria-label={label} inert={!visible}>
    <Guard>{@render children()}</Guard>
  </div>
{/if}

<style>
  .away {
    position: absolute;
    inset: 0;
    visibility: hidden;
  }
</style>

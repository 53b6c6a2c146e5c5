<script lang="ts">
  import { getSession } from '../../state/session.svelte';
  import { capitalised, shortVersion } from '../../text/names';
  import { Clock } from '../../ui/icons';
  import Popover from '../../ui/Popover.svelte';
  import VersionChoices from './VersionChoices.svelte';

  interface Props {
    label: string;
    /** A version, a ref or a time. */
    value: string | null;
    /** What a null value stands for. */
    none?: string;
    /** The version that `value` turned out to mean. */
    resolved: string | null | undefined;
    /** In a narrow window, leaves `resolved` to the status bar. */
    compact?: boolean;
    onpick: (at: string | null) => void;
  }

  const { label, value, none = 'Latest', resolved, compact, onpick }: Props = $props();

  const session = getSession();
  let open = $state(false);

  function pick(at: string | null): void {
    open = false;
    onpick(at);
  }
</script>

<Popover bind:open icon={Clock} tip={label}>
  {#if resolved && value === resolved}
    {capitalised(session.name(resolved))}
  {:else}
    <span class="value truncate">{value === null ? none : shortVersion(value)}</span>
    {#if resolved}<span class={['muted', { compact }]}>{session.name(resolved)}</span>{/if}
  {/if}
  {#snippet panel()}<VersionChoices {none} onpick={pick} />{/snippet}
</Popover>

<style>
  .value {
    max-width: 220px;
  }
  @media (width < 1100px) {
    .compact {
      display: none;
    }
  }
</style>

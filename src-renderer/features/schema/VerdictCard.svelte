<script lang="ts">
  import type { CheckedEdit } from '../../../src-main/contract/schema';
  import type { SchemaEdit } from '../../../src-main/contract/schema-edits';
  import { getSession } from '../../state/session.svelte';
  import { zoneOf } from '../../state/time-zone';
  import Badge from '../../ui/Badge.svelte';
  import Button from '../../ui/Button.svelte';
  import { X } from '../../ui/icons';
  import { lookOf } from './looks';
  import VerdictDetail from './VerdictDetail.svelte';

  const {
    checked,
    onreplace,
  }: { checked: CheckedEdit; onreplace: (edit: SchemaEdit | null) => void } = $props();

  const { address } = getSession();
  const look = $derived(lookOf([checked]));
</script>

<li class="lines" data-tone={look?.tone}>
  <div class="row">
    {#if look}<Badge tone={look.tone} icon={look.icon}>{look.label}</Badge>{/if}
    <span class="grow"></span>
    <Button icon={X} tip="Take this edit back" onclick={() => onreplace(null)} />
  </div>
  <code class="wrap">{checked.clause}</code>
  <VerdictDetail {checked} {address} timeZone={zoneOf(address).timeZone} {onreplace} />
</li>

<style>
  li {
    gap: 5px;
    padding: 5px 8px 10px 12px;
    border-bottom: 1px solid var(--border-soft);
    box-shadow: inset 2px 0 var(--tone);
  }
  code {
    font-weight: 600;
  }
</style>

<script lang="ts">
  import type { Ref } from '../../../src-main/contract/tables';
  import { getSession } from '../../state/session.svelte';
  import Button from '../../ui/Button.svelte';
  import { GitCompareArrows, X } from '../../ui/icons';
  import { removeRefAction } from '../table/commit-actions';
  import RefBadge from '../table/RefBadge.svelte';

  const { refs }: { refs: Ref[] } = $props();

  const session = getSession();
</script>

<ul>
  {#each refs as ref (ref.name)}
    {const remove = $derived(removeRefAction(session, ref))}
    <li class="row">
      <span class="grow row"><RefBadge {ref} /></span>
      {#if ref.kind === 'branch' && !ref.isDefault}
        <Button
          icon={GitCompareArrows}
          tip="Compare {ref.name} with main"
          onclick={() => session.compareBranch(ref.name)}
        />
      {/if}
      <button type="button" class="link mono" onclick={() => (session.picked = ref.name)}>
        {ref.version}
      </button>
      <Button icon={X} tip={remove.label} refusal={remove.refusal} onclick={() => remove.run()} />
    </li>
  {/each}
</ul>

<script lang="ts">
  import { query } from '../../calls/query.svelte';
  import { getSession } from '../../state/session.svelte';
  import { oneLine } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import CopyButton from '../../ui/CopyButton.svelte';
  import JsonView from '../../ui/JsonView.svelte';
  import Loadable from '../../ui/Loadable.svelte';
  import Pager from '../../ui/Pager.svelte';
  import PathText from '../../ui/PathText.svelte';

  const { commit }: { commit: string } = $props();

  const limit = 50;
  const { address } = getSession();
  let offset = $state(0);
  const page = query('history.actions', () => ({ address, commit, offset, limit }));
</script>

<Loadable task={page} label="Reading the commit">
  {#snippet children({ path, total, actions })}
    <div class="toolbar">
      <span class="grow"><PathText {path} /></span>
      <Pager bind:offset {limit} {total} />
      <CopyButton text={actions.map(({ json }) => json).join('\n')} what="these actions" />
    </div>
    <div class="scroll">
      {#each actions as { kind, json }, index (index)}
        <details open={index === 0}>
          <summary class="row hoverable">
            <Badge>{kind}</Badge><span class="mono muted truncate">
              {oneLine(json.replaceAll(/\n\s*/g, ' '))}
            </span>
          </summary>
          <div class="json"><JsonView {json} /></div>
        </details>
      {/each}
    </div>
  {/snippet}
</Loadable>

<style>
  details {
    border-bottom: 1px solid var(--border-soft);
  }
  summary {
    height: 28px;
    padding: 0 12px;
  }
  .json {
    padding: 2px 16px 10px;
  }
</style>

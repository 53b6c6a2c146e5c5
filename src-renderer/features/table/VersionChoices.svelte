<script lang="ts">
  import { query } from '../../calls/query.svelte';
  import { getSession } from '../../state/session.svelte';
  import { capitalised, shortVersion } from '../../text/names';
  import { withLocalZone } from '../../text/time';
  import Button from '../../ui/Button.svelte';
  import ErrorText from '../../ui/ErrorText.svelte';
  import Time from '../../ui/Time.svelte';
  import RefBadge from './RefBadge.svelte';

  const { none, onpick }: { none: string; onpick: (at: string | null) => void } = $props();

  const RECENT = 50;
  const session = getSession();
  const recent = query('history.page', () => ({ address: session.address, limit: RECENT }));
  const refs = $derived(session.latest.value?.refs ?? []);
  const prompt = $derived(
    `${capitalised(session.noun)}${refs.length > 0 ? ', branch, tag' : ''} or ISO time`,
  );
  let typed = $state('');
  let localTime = $state('');

  function submit(event: SubmitEvent, at: string): void {
    event.preventDefault();
    onpick(refs.some(({ name }) => name === at) ? at : withLocalZone(at));
  }
</script>

<div class="inputs lines ruled">
  <form class="row" onsubmit={(event) => submit(event, typed.trim())}>
    <span class="field grow">
      <input
        bind:value={typed}
        required
        pattern=".*\S.*"
        aria-label={prompt}
        placeholder={prompt}
        spellcheck="false"
      />
    </span>
    <Button type="submit">Go</Button>
  </form>
  <form class="row" onsubmit={(event) => submit(event, localTime.replace(/T\d\d:\d\d$/, '$&:00'))}>
    <label class="field grow">
      <span class="muted">As of</span><input
        type="datetime-local"
        step="1"
        max="9999-12-31T23:59"
        required
        bind:value={localTime}
      />
    </label>
    <Button type="submit">Go</Button>
  </form>
</div>
<div class="menu">
  <button type="button" class="menu-item" onclick={() => onpick(null)}>{none}</button>
  {#each refs as ref (ref.name)}
    <button type="button" class="menu-item" onclick={() => onpick(ref.name)}>
      <RefBadge {ref} /><span class="grow number mono muted">{shortVersion(ref.version)}</span>
    </button>
  {/each}
  {#each recent.value?.commits ?? [] as { id, version, operation, timestamp } (id)}
    {#if version !== null}
      <button type="button" class="menu-item" onclick={() => onpick(version)}>
        <span class="version mono muted" title={version}>{shortVersion(version)}</span>
        <span class="grow truncate">{operation}</span>
        <span class="muted"><Time iso={timestamp} /></span>
      </button>
    {/if}
  {/each}
  {#if recent.error}<div class="padded"><ErrorText error={recent.error} /></div>{/if}
</div>

<style>
  .inputs {
    width: 320px;
    padding: 8px;
  }
  .menu {
    width: 320px;
    max-height: min(300px, 50vh);
  }
  .version {
    min-width: 3ch;
  }
</style>

<!-- @component Says that partition values are read as UTC, until the table is given a time zone. -->
<script lang="ts">
  import { zonelessDoubt } from '../../../src-main/contract/rows';
  import { query } from '../../calls/query.svelte';
  import { getSession } from '../../state/session.svelte';
  import { zoneOf } from '../../state/time-zone';
  import Banner from '../../ui/Banner.svelte';

  /** The versions whose rows are shown. By default, the picked one. */
  const { versions }: { versions?: (string | null)[] } = $props();

  const session = getSession();
  const { address } = session;
  const [first, second] = [0, 1].map((index) =>
    query('rows.zonelessColumns', () => {
      if (zoneOf(address).timeZone) return null;
      if (!versions) return index === 0 ? session.reading : null;
      const at = versions[index];
      return at ? { address, at } : null;
    }),
  );
  const columns = $derived([...new Set([...(first?.value ?? []), ...(second?.value ?? [])])]);
</script>

{#if columns.length > 0 && !zoneOf(address).timeZone}
  <Banner tone="warning">
    {zonelessDoubt(columns)} In the Data view, give the time zone of the jobs that write this table.
  </Banner>
{/if}

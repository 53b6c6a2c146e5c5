<script lang="ts">
  import type { Risk } from '../../../src-main/contract/plans';
  import { forWindow } from '../../text/hints';
  import Banner from '../../ui/Banner.svelte';

  const { risks }: { risks: Risk[] } = $props();

  const rank = ({ severity }: Risk) => (severity === 'warning' ? 0 : 1);
</script>

{#each risks.toSorted((a, b) => rank(a) - rank(b)) as { code, severity, message }, index (index)}
  <Banner tone={severity === 'warning' ? 'warning' : 'accent'} inset>
    {code === 'source-reading' ? forWindow(message) : message}
  </Banner>
{/each}

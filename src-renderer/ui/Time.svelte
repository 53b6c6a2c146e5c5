<script lang="ts">
  import { exactTime, relativeTime } from '../text/time';
  import { clock } from './clock.svelte';

  const { iso }: { iso: string } = $props();
</script>

<time class="nowrap" datetime={iso} title="{exactTime(iso)}&#10;{iso}">
  {relativeTime(iso, clock.now)}
</time>

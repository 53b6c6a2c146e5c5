<script lang="ts">
  import { count } from '../../src-main/contract/text';
  import Button from './Button.svelte';
  import { ChevronLeft, ChevronRight } from './icons';

  interface Props {
    offset: number;
    limit: number;
    total: number;
  }

  let { offset = $bindable(), limit, total }: Props = $props();
</script>

{#if total > limit}
  <div class="row">
    <span class="grow muted">
      {count(offset + 1)}–{count(Math.min(total, offset + limit))} of {count(total)}
    </span>
    <Button
      variant="framed"
      icon={ChevronLeft}
      tip="Previous page"
      refusal={offset === 0 ? 'This is the first page.' : undefined}
      onclick={() => (offset -= limit)}
    />
    <Button
      variant="framed"
      icon={ChevronRight}
      tip="Next page"
      refusal={offset + limit >= total ? 'This is the last page.' : undefined}
      onclick={() => (offset += limit)}
    />
  </div>
{/if}

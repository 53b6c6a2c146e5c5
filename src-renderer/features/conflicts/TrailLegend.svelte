<script lang="ts">
  const { isDetailed }: { isDetailed: boolean } = $props();

  const ARCS = [
    { tone: 'accent', text: 'Raced and landed', dashed: false },
    { tone: 'warning', text: 'Raced in the same partition', dashed: false },
    { tone: 'danger', text: 'Lost first try (inferred)', dashed: true },
  ];
</script>

<ul class="row muted small" aria-label="Legend">
  {#if isDetailed}
    {#each ARCS as { tone, text, dashed } (tone)}
      <li class="row" data-tone={tone}>
        <svg width="24" height="14" aria-hidden="true">
          <path class={{ dashed }} d="M2,10 C2,0 19,0 19,10" />
          {#if dashed}<path d="M16,7 l6,6 m0,-6 l-6,6" />{:else}<circle
              cx="19"
              cy="10"
              r="3"
            />{/if}
        </svg>{text}
      </li>
    {/each}
    <li class="row" data-tone="neutral">
      <svg width="10" height="14" aria-hidden="true">
        <circle class="hollow" cx="5" cy="8" r="3.5" />
      </svg>
      No read version
    </li>
  {:else}
    <li>
      Each cell holds several commits, and is bluer with more races. Click one to see its arcs.
    </li>
  {/if}
</ul>

<style>
  ul {
    flex-wrap: wrap;
    gap: 2px 14px;
  }
  path,
  .hollow {
    fill: none;
    stroke: var(--tone);
    stroke-width: 1.5;
  }
  circle {
    fill: var(--tone);
  }
  .dashed {
    stroke-dasharray: 3 3;
  }
</style>

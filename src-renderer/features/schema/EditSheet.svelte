<!-- @component One part of the editor: a titled table of rows, and the control that adds one. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  interface Props {
    title: string;
    /** Each heading with its width, before the verdict and the actions. */
    headings: [text: string, width: string][];
    /** Below this the sheet scrolls sideways, under its verdicts and actions. */
    minWidth?: string;
    adder?: Snippet;
    children: Snippet;
  }

  const { title, headings, minWidth, adder, children }: Props = $props();
</script>

<section aria-label={title}>
  <table aria-label={title} style:min-width={minWidth}>
    <thead>
      <tr>
        {#each headings as [text, width] (text)}<th scope="col" style:width>{text}</th>{/each}
        <th scope="col" aria-label="Verdict" class="verdict"></th>
        <th scope="col" aria-label="Actions" style:width="34px"></th>
      </tr>
    </thead>
    <tbody>{@render children()}</tbody>
  </table>
  {#if adder}<div class="row adder">{@render adder()}</div>{/if}
</section>

<style>
  section {
    container-type: inline-size;
    min-width: 350px;
    margin-bottom: 10px;
  }
  table {
    width: 100%;
    border-collapse: collapse;
    table-layout: fixed;
  }
  th {
    position: sticky;
    top: 0;
    z-index: 1;
    height: 27px;
    padding: 0 0 0 9px;
    background: var(--panel);
    box-shadow: inset 0 -1px var(--border);
    color: var(--muted);
    font-size: 11px;
    font-weight: 600;
    text-align: left;
    white-space: nowrap;
  }
  th:first-child {
    padding-left: 15px;
  }
  .verdict {
    width: 136px;
  }
  @container (width < 600px) {
    th {
      z-index: 2;
    }
    .verdict {
      right: 34px;
      width: 28px;
    }
    th:last-child {
      right: 0;
    }
  }
  .adder {
    padding: 4px 8px;
  }
</style>

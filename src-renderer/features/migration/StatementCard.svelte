<script lang="ts">
  import type { MigrationFinding, MigrationStatement } from '../../../src-main/contract/migrations';
  import type { TableAddress } from '../../../src-main/contract/tables';
  import { showUnseen } from '../../../src-main/contract/text';
  import { tableHandlers } from '../../state/hint-handlers';
  import { oneLine } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import Capped from '../../ui/Capped.svelte';
  import { handleHints, hintHandlers } from '../../ui/hint-buttons';
  import { lookOf } from '../schema/looks';
  import VerdictDetail from '../schema/VerdictDetail.svelte';
  import FindingNote from './FindingNote.svelte';
  import { statementLook } from './verdicts';

  interface Props {
    statement: MigrationStatement;
    /** Its table's, if that could be read. */
    address: TableAddress | undefined;
    timeZone: string | undefined;
    findings: MigrationFinding[];
  }
  const { statement, address, timeZone, findings }: Props = $props();

  /** These repeat an edit's verdict. */
  const SHOWN_WITH_EDIT = ['refused-edit', 'needs-rewrite'];
  const { line, text, edits } = $derived(statement);
  const look = $derived(statementLook(statement));
  const lines = $derived(text.split('\n').map((code, index) => ({ code, number: line + index })));
  const others = $derived(findings.filter(({ rule }) => !SHOWN_WITH_EDIT.includes(rule)));

  // The card is made anew for another table.
  // svelte-ignore state_referenced_locally
  if (address) handleHints({ ...tableHandlers(() => address), ...hintHandlers() });
</script>

<li class="lines" data-line={line} aria-label="Line {line}" tabindex="-1">
  <div class="code" data-tone={look.tone}>
    <span class="verdict"><Badge tone={look.tone} icon={look.icon}>{look.label}</Badge></span>
    <Capped items={lines} page={40}>
      {#snippet children(shown)}
        {#each shown as { code, number } (number)}
          <p class="line mono">
            <span class="gutter number muted">{number}</span><code class="wrap">
              {showUnseen(code, { '\t': '  ' })}
            </code>
          </p>
        {/each}
      {/snippet}
    </Capped>
  </div>
  {#if edits.length + others.length > 0}
    <div class="remarks lines">
      {#if address}
        <Capped items={edits} page={20} matters={({ verdict }) => verdict !== 'safe'}>
          {#snippet children(shown)}
            {#each shown as checked, index (index)}
              {const own = $derived(lookOf([checked]))}
              <div class="edit lines">
                {#if own && edits.length > 1}
                  <p class="row" data-tone={own.tone}>
                    <own.icon class="toned" role="img" aria-label={own.label} />
                    <code class="truncate" title={checked.clause}>{oneLine(checked.clause)}</code>
                  </p>
                {/if}
                <VerdictDetail {checked} {address} {timeZone} />
              </div>
            {/each}
          {/snippet}
        </Capped>
      {/if}
      {#each others as finding, index (index)}<FindingNote {finding} />{/each}
    </div>
  {/if}
</li>

<style>
  li {
    gap: 0;
    border-bottom: 1px solid var(--border);
  }
  li:focus {
    outline: 2px solid var(--accent);
    outline-offset: -2px;
  }
  .code {
    padding: 7px 10px 7px 0;
    background: var(--panel);
    box-shadow: inset 2px 0 var(--tone);
  }
  .verdict {
    float: right;
    margin-left: 6px;
    line-height: 1;
  }
  .line {
    position: relative;
    min-height: 18px;
    padding-left: 38px;
    line-height: 18px;
  }
  .gutter {
    position: absolute;
    left: 0;
    width: 28px;
    user-select: none;
  }
  .remarks {
    padding: 7px 10px 9px 38px;
  }
  .edit {
    gap: 3px;
  }
  .edit > .row ~ :global(*) {
    margin-left: 20px;
  }
</style>

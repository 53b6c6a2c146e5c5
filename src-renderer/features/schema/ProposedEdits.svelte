<!-- @component The edits that lead to a schema file, and the questions that come first. -->
<script lang="ts">
  import {
    isOpen,
    type Proposal,
    type RenameQuestion,
  } from '../../../src-main/contract/desired-schemas';
  import { migrationScript } from '../../../src-main/contract/desired-script';
  import type { SchemaEdit } from '../../../src-main/contract/schema-edits';
  import { plural } from '../../../src-main/contract/text';
  import { oneLine } from '../../text/names';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import Menu from '../../ui/Menu.svelte';
  import { Download, Pencil } from '../../ui/icons';

  interface Props {
    proposal: Proposal;
    onanswer: (column: string, to: string | null) => void;
    onsave: (script: string) => void;
    onedit: (edits: SchemaEdit[]) => void;
  }
  const { proposal, onanswer, onsave, onedit }: Props = $props();

  const { questions, edits, unreachable } = $derived(proposal);
  const open = $derived(questions.filter(isOpen).length);
  const refusal = $derived(
    open > 0 ? 'Answer the questions first.' : edits.length === 0 ? 'There is no edit.' : undefined,
  );

  const choicesFor = ({ column, candidates }: RenameQuestion) => [
    ...candidates.map(({ name, type }) => ({
      label: oneLine(`Renamed to ${name} (${type})`),
      run: () => onanswer(column, name),
    })),
    { label: 'Dropped, with its values', run: () => onanswer(column, null) },
  ];

  function answerTo({ answer }: RenameQuestion): string {
    if (!answer) return 'Renamed or dropped?';
    return answer.to === null ? 'Dropped' : `Renamed to ${oneLine(answer.to)}`;
  }
</script>

<section class="box" aria-label="Proposed edits">
  <header class="row spaced">
    <h3>Edits that lead there</h3>
    <span class="muted grow">
      {open > 0 ? `${plural(open, 'question')} to answer first` : plural(edits.length, 'edit')}
    </span>
    <Button icon={Download} {refusal} onclick={() => onsave(migrationScript([proposal]) ?? '')}>
      Save migration…
    </Button>
    <Button icon={Pencil} {refusal} onclick={() => onedit(edits.map(({ edit }) => edit))}>
      Add to the draft
    </Button>
  </header>
  {#each questions as question (question.column)}
    <div
      class={['row spaced question', { tinted: isOpen(question) }]}
      data-tone="warning"
      role="group"
      aria-label={oneLine(question.column)}
    >
      <p class="grow">
        <strong>{oneLine(question.column)}</strong>
        <code class="muted">{oneLine(question.type)}</code>
        is not in that schema. A rename keeps its values.
      </p>
      <Menu entries={choicesFor(question)}>{answerTo(question)}</Menu>
    </div>
  {/each}
  {#if edits.length > 0}
    <ol class="mono" aria-label="Edits">
      {#each edits as { clause, objection }, index (index)}
        <li>
          {oneLine(clause)}
          {#if objection}<p class="toned" data-tone="danger">Refused: {oneLine(objection)}</p>{/if}
        </li>
      {/each}
    </ol>
  {/if}
  {#each unreachable as sentence, index (index)}
    <Banner tone="warning">{oneLine(sentence)}</Banner>
  {/each}
</section>

<style>
  section {
    margin-bottom: 14px;
    overflow: hidden;
  }

  header,
  .question {
    padding: 6px 12px;
  }

  .question,
  ol {
    border-top: 1px solid var(--border);
  }

  ol {
    padding: 8px 12px 8px 40px;
    list-style: decimal;
  }

  li {
    padding: 2px 0;
    overflow-wrap: anywhere;
  }

  li::marker {
    color: var(--muted);
  }
</style>

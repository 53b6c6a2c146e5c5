<!-- @component Asks for a migration's file, and for what else it is to be judged against. -->
<script lang="ts">
  import { onMount, untrack } from 'svelte';
  import { invalidInput } from '../../../src-main/contract/errors';
  import { DEMO_MIGRATION } from '../../../src-main/contract/host';
  import type { MigrationScript } from '../../../src-main/contract/migrations';
  import { host } from '../../calls/host';
  import { ownCall, query } from '../../calls/query.svelte';
  import { fullPath } from '../../state/paths';
  import { zoned } from '../../state/time-zone';
  import { workspace } from '../../state/workspace.svelte';
  import { oneLine, optional } from '../../text/names';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import ErrorBanner from '../../ui/ErrorBanner.svelte';
  import Field from '../../ui/Field.svelte';
  import FormDialog from '../../ui/FormDialog.svelte';
  import { FileCode, X } from '../../ui/icons';
  import TimeZoneField from '../table/TimeZoneField.svelte';
  import { migrationOf, showMigration } from './review.svelte';

  const { start, onclose }: { start?: MigrationScript | File; onclose: () => void } = $props();

  const source = workspace.table && workspace.source;
  const migration = source && migrationOf(source);
  const last = migration?.inputs;
  const { desktop } = host;
  /** A script that has no path: a browser gives only a file's text. */
  const upload = ownCall<MigrationScript & { kind: 'text' }>();
  let path = $state('');
  let consumers = $state(last?.consumers ?? '');
  let policy = $state(last?.policy ?? '');
  let timeZone = $state(last?.timeZone ?? '');
  let picker = $state<HTMLInputElement>();

  const demo = query('files.tags', () =>
    source?.kind === 'folder' && !source.path.includes('://')
      ? { paths: [fullPath(DEMO_MIGRATION.script)] }
      : null,
  );
  const refusal = $derived.by(() => {
    if (!migration) return 'Open a lake first.';
    if (migration.steps.commit.running) return 'The commits of a migration are under way.';
    return (upload.value ?? optional(path)) ? undefined : 'Name the migration’s file.';
  });

  function read(file: File): void {
    void upload.run(async () => {
      const bytes = await file.arrayBuffer();
      try {
        const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
        return { kind: 'text', name: file.name, text };
      } catch {
        throw invalidInput(`${file.name} is not UTF-8 text.`, 'Save it as UTF-8.');
      }
    });
  }

  const first = untrack(() => start) ?? last?.script;
  if (first instanceof File) onMount(() => read(first));
  else if (first?.kind === 'text') upload.value = first;
  else path = first?.path ?? '';

  async function chooseScript(): Promise<void> {
    if (desktop) path = (await desktop.chooseFile('Choose a migration')) ?? path;
    else picker?.click();
  }

  function fillInDemo(): void {
    upload.reset();
    ({ script: path, consumers } = DEMO_MIGRATION);
    policy = '';
  }

  function submit(): void {
    if (!source) return;
    showMigration(source, {
      script: upload.value ?? { kind: 'path', path: fullPath(path) },
      consumers: optional(fullPath(consumers)),
      policy: optional(fullPath(policy)),
      ...zoned(timeZone),
    });
    onclose();
  }
</script>

<FormDialog
  title="Review a migration"
  action="Review"
  width={560}
  {refusal}
  onsubmit={submit}
  {onclose}
>
  {#if migration}
    <p class="muted">Each statement is judged on the tables and their rows. Nothing is written.</p>
  {:else}
    <Banner tone="warning" inset>Open the lake that holds the migration’s tables first.</Banner>
  {/if}
  {#if upload.value}
    <div class="labelled">
      <span class="caption">Migration</span>
      <p class="upload row">
        <FileCode /><span class="grow truncate mono">{oneLine(upload.value.name)}</span>
        <Button icon={X} tip="Remove this file" onclick={() => upload.reset()} />
      </p>
    </div>
  {:else}
    <Field
      label="Migration"
      placeholder="The path of a file of ALTER TABLE statements"
      data-initial-focus
      bind:value={path}
    >
      <Button aria-label="Choose the migration" onclick={chooseScript}>Choose…</Button>
    </Field>
  {/if}
  <ErrorBanner error={upload.error} inset />
  <Field
    label="Queries"
    placeholder="Optional: a folder of SQL that uses the tables"
    bind:value={consumers}
  >
    {#if desktop}
      <Button
        aria-label="Choose the queries"
        onclick={async () =>
          (consumers = (await desktop.chooseFolder('Choose a folder of queries')) ?? consumers)}
      >
        Choose…
      </Button>
    {/if}
  </Field>
  <Field
    label="Policy"
    placeholder={upload.value
      ? 'None, unless you give its path'
      : 'The nearest lakewright.yaml, if there is one'}
    bind:value={policy}
  >
    {#if desktop}
      <Button
        aria-label="Choose the policy"
        onclick={async () => (policy = (await desktop.chooseFile('Choose a policy')) ?? policy)}
      >
        Choose…
      </Button>
    {/if}
  </Field>
  <TimeZoneField bind:value={timeZone} />
  {#if !desktop}
    <input
      type="file"
      hidden
      bind:this={picker}
      onchange={({ currentTarget }) => {
        const [file] = currentTarget.files ?? [];
        if (file) read(file);
        currentTarget.value = '';
      }}
    />
  {/if}
  {#snippet aside()}
    {#if demo.value?.[0]}
      <button type="button" class="link" onclick={fillInDemo}>Use the demo’s migration</button>
    {/if}
  {/snippet}
</FormDialog>

<style>
  .upload {
    padding-left: 8px;
    border-radius: var(--radius);
    background: var(--hover);
  }
</style>

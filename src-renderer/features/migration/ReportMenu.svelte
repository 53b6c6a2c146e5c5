<script lang="ts">
  import type { ReportFormat } from '../../../src-main/contract/migration-reports';
  import type { MigrationReview } from '../../../src-main/contract/migrations';
  import { host } from '../../calls/host';
  import type { AsyncCall } from '../../calls/task.svelte';
  import { copy } from '../../text/announcer.svelte';
  import { Copy, Download } from '../../ui/icons';
  import Menu from '../../ui/Menu.svelte';
  import type { MenuEntry } from '../../ui/types';
  import { hasSampleRows, reportOf, withoutSampleRows } from './reports';

  const { review, saving }: { review?: MigrationReview; saving: AsyncCall<string | null> } =
    $props();

  const FILES: [ReportFormat, label: string, extension: string][] = [
    ['markdown', 'Markdown', 'md'],
    ['junit', 'JUnit', 'xml'],
    ['github', 'GitHub annotations', 'txt'],
  ];

  function entriesFor(review: MigrationReview): MenuEntry[] {
    const text = (format: ReportFormat) => reportOf(withoutSampleRows(review), format);
    const name = `${review.script.name.replace(/\.sql$/i, '')}-review`;
    return [
      {
        label: 'Copy as Markdown',
        icon: Copy,
        run: () => void copy(text('markdown'), 'the review'),
      },
      {
        label: 'Copy as Markdown, with sample rows',
        icon: Copy,
        refusal: hasSampleRows(review) ? undefined : 'No rows break an edit.',
        run: () => void copy(reportOf(review, 'markdown'), 'the review, with sample rows'),
      },
      'separator',
      ...FILES.map(([format, label, extension]) => ({
        label: `Save as ${label}…`,
        icon: Download,
        run: () => void saving.run(() => host.saveText(`${name}.${extension}`, text(format))),
      })),
    ];
  }
</script>

<Menu
  refusal={review ? undefined : 'There is no review.'}
  entries={review ? entriesFor(review) : []}
>
  Report
</Menu>

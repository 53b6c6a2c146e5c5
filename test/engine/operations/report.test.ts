import { readFileSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { RepairJournals } from '../../../src-main/engine/operations/repair/journal';
import { tempFolder, testContext } from '../../support/lake';

test('a report is plain text in sections, whatever its names hold, beside its Markdown', async () => {
  const journals = new RepairJournals(testContext().storage, tempFolder());
  const opening = [
    { title: 'Report', items: ['Write _x.', 'Done.'], isNumbered: true },
    { title: 'Found', table: { headings: ['File', 'Rows'], rows: [['a|b\\ <i>', '']] } },
  ];
  const closing = [{ title: 'End', text: 'All well.' }];
  const end = '\n## End\n\nAll well.\n';
  const markdown = `# Report\n\n1. Write \\_x.\n2. Done.\n\n## Found\n\n| File | Rows |\n| --- | --- |\n| a\\|b\\\\ \\<i\\> |  |\n${end}`;
  await journals.appendReport('id', opening);
  await journals.appendReport('id', closing);
  expect(readFileSync(journals.reportLocation('id'), 'utf8')).toBe(markdown);
  expect(await journals.report('id')).toMatchObject({
    markdown,
    sections: [...opening, ...closing],
  });

  // As an older release left it. No part may pass for the whole.
  rmSync(journals.location('id', 'report.json'));
  await journals.appendReport('id', closing);
  expect(await journals.report('id')).toMatchObject({ markdown: markdown + end, sections: null });
});

import { expect, test } from 'vitest';
import { repairConsent } from '../../src-renderer/features/doctor/consent';
import { reportBlocks } from '../../src-renderer/features/doctor/report-blocks';

test('a report becomes blocks of plain text, whatever its names hold', () => {
  const markdown =
    '## Found\n\n| File | Rows |\n| --- | --- |\n| a\\|b\\\\ \\<i\\> |  |\n\n1. Write \\_x.\n2. Done.\n\nAll well.\n';
  const blocks = [
    { kind: 'heading', text: 'Found' },
    {
      kind: 'table',
      rows: [
        ['File', 'Rows'],
        ['a|b\\ <i>', ''],
      ],
    },
    { kind: 'list', ordered: true, items: ['Write _x.', 'Done.'] },
    { kind: 'paragraph', text: 'All well.' },
  ];
  expect(reportBlocks(markdown)).toEqual(blocks);
  expect(reportBlocks(markdown.replaceAll('\n', '\r\n'))).toEqual(blocks);
});

test('consent states the rows that are given up, and never a part of them as the whole', () => {
  const consent = (grade, ...rows) =>
    repairConsent({
      intent: { kind: 'repair' },
      repair: { grade, losses: rows.map((count) => ({ rows: count })) },
    });
  expect(consent('lossless')).toBeNull();
  expect(consent('inferred')).toContain('writers are paused');
  expect(consent('lossy', 1200, 3)).toContain('I give up 1,203 rows');
  expect(consent('lossy', 1200, null)).toContain('the rows that cannot be read');
});

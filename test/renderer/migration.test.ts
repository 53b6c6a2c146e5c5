import { expect, test } from 'vitest';
import type { QueryProblem } from '../../src-main/contract/consumers';
import type { MigrationReview } from '../../src-main/contract/migrations';
import {
  excerpt,
  placedProblems,
  rowsToShow,
} from '../../src-renderer/features/migration/problems';

const column = (was: string | null, name: string, ...children: unknown[]) => ({
  name,
  saved: was === null ? null : { name: was },
  children,
});

test('a problem goes beside the column that had its name before the migration', () => {
  const columns = [
    column('a', 'b'),
    column('b', 'a'),
    column('place', 'address', column('zip', 'postcode')),
    column(null, 'points'),
  ];
  const paths = [['A'], ['place', 'zip'], ['place', 'other'], ['points'], ['absent'], null];
  const problems = paths.map((path) => ({ verdict: 'breaks', table: 'shop.t', path }));
  const review = {
    tables: [{ name: 'shop.t', check: { columns } }],
    findings: [{ queries: [1], waiver: { reason: 'Retired.' } }],
    consumers: {
      queries: [
        { verdict: 'breaks', problems },
        { verdict: 'breaks', problems: [{ ...problems[0], table: 'shop.other' }] },
      ],
    },
  } as unknown as MigrationReview;
  expect(placedProblems(review).map((one) => one.column?.name ?? one.waiver?.reason)).toEqual([
    'b',
    'postcode',
    'address',
    'points',
    undefined,
    undefined,
    'Retired.',
  ]);
});

test('the fault stays in view, however far along its line', () => {
  const at = (lead: string) =>
    excerpt({ text: `${lead}tier = 1`, column: lead.length + 1, length: 4 } as QueryProblem);
  expect(at('    WHERE ')).toEqual(['WHERE ', 'tier', ' = 1']);
  expect(at('x'.repeat(5000))).toEqual([`…${'x'.repeat(60)}`, 'tier', ' = 1']);
});

test('a wide table shows its changed columns under their parents, and then its first', () => {
  const rows = [0, 0, 0, 1, 1, 2, 0].map((depth, id) => ({ depth, id }));
  const shown = (limit: number) =>
    rowsToShow(rows, limit, ({ id }) => id === 5).map(({ id }) => id);
  expect([shown(1), shown(4)]).toEqual([
    [2, 4, 5],
    [0, 2, 4, 5],
  ]);
});

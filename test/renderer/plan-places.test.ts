import { expect, test } from 'vitest';
import { placesIn } from '../../src-main/shell/plan-places';

const reading = (sources: string[]) => placesIn({ sources, consent: {}, creates: null });
const thirteen = (path: (index: number) => string) => Array.from({ length: 13 }, (_, i) => path(i));

test('what a plan writes comes first, and a path cannot forge a line', () => {
  const creates = { table: 'shop.new', catalog: 'prod' };
  expect(placesIn({ sources: ['/a\nReads /b'], consent: {}, creates })).toEqual([
    'Creates the table shop.new in the catalog prod',
    'Reads /a\\u000aReads /b',
  ]);
});

test('no place is pushed out of sight by the others', () => {
  expect(reading([...thirteen((index) => `/in/${index}.csv`), '/home/me/keys'])).toEqual([
    'Reads 13 files in /in/',
    'Reads 1 file in /home/me/',
  ]);
  expect(() => reading(thirteen((index) => `/in/${index}/a.csv`))).toThrow('13 folders');
});

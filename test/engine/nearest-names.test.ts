import { expect, test } from 'vitest';
import { nearestNames } from '../../src-main/engine/util/nearest-names';

const NAMES = [
  'status',
  'tags',
  'is_gift',
  'net_amount_in_reporting_currency',
  'valid_until',
  'ie',
];

test.each([
  ['net_amount', 'net_amount_in_reporting_currency'],
  ['Currency', 'net_amount_in_reporting_currency'],
  ['stauts', 'status'],
  ['id', 'ie'],
])('%s suggests %s first', (wanted, first) => {
  expect(nearestNames(wanted, NAMES)[0]).toBe(first);
});

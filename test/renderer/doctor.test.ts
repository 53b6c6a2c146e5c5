import { expect, test } from 'vitest';
import { repairConsent } from '../../src-renderer/features/doctor/consent';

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

test('consent names a history that the plan takes, since its file may have been made by another', () => {
  const intent = { kind: 'repair', choose: ['rewrite'] };
  const repair = { grade: 'inferred', losses: [] };
  expect(repairConsent({ intent, repair })).toContain('I choose the history rewrite');
});

import { describe, expect, it } from 'vitest';
import { undoneCommits } from '../../src-main/contract/undone';
import { isToldInRows } from '../../src-renderer/features/history/entries';

const commit = (id: string, parent: string | null, restoredVersion: string | null = null) => ({
  id,
  version: id,
  parent,
  restoredVersion,
});
const rollback = (id: string, parent: string, to: string) => ({
  ...commit(id, parent, to),
  version: null,
});

describe('the span that a restore undid', () => {
  const older = [commit('3', '2'), commit('2', '1'), commit('1', '0'), commit('0', null)];

  it('runs from the restore back to its target', () => {
    expect([...undoneCommits([commit('4', '3', '1'), ...older])]).toEqual(['3', '2']);
  });

  it('is only the restore itself, once that has been undone', () => {
    expect([...undoneCommits([commit('5', '4', '3'), commit('4', '3', '1'), ...older])]).toEqual([
      '4',
    ]);
    expect([
      ...undoneCommits([rollback('b', '1', '3'), rollback('a', '3', '1'), ...older]),
    ]).toEqual(['a']);
  });

  it('follows reverts, and reverts of reverts', () => {
    const revert = (id: string, parent: string, revertedVersion: string) => ({
      ...commit(id, parent),
      revertedVersion,
    });
    const restored = [revert('5', '4', '4'), commit('4', '3', '1'), ...older];
    expect([...undoneCommits(restored)]).toEqual(['4']);
    expect([...undoneCommits([revert('6', '5', '5'), ...restored])]).toEqual(['5', '3', '2']);
  });

  it('is only the restore, once a snapshot has taken it back and kept the later ones', () => {
    const back = { ...commit('5', '4'), revertedMove: { from: '3', to: '1' } };
    const kept = [back, commit('4', '1'), rollback('a', '3', '1'), ...older];
    expect([...undoneCommits(kept)]).toEqual(['a']);
  });

  it('leaves out other branches', () => {
    expect([...undoneCommits([rollback('a', '3', '1'), commit('side', '2'), ...older])]).toEqual([
      '3',
      '2',
    ]);
  });
});

it.each([
  ['compaction', 1092, 1092, false],
  ['compaction', 1092, null, false],
  ['compaction', 1000, 1092, true],
  ['overwrite', 48, null, true],
  ['delete', null, null, false],
] as const)('a %s of +%s −%s is told in rows: %s', (category, added, removed, expected) => {
  expect(isToldInRows({ category, rows: { added, removed } })).toBe(expected);
});

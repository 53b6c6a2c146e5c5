import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { indentJson } from '../../src-renderer/text/json';
import { baseName, oneLine, shortVersion } from '../../src-renderer/text/names';
import { percent } from '../../src-renderer/text/numbers';
import { withQuotedLine } from '../../src-renderer/text/quoted-line';
import { axisEnds, exactTime, relativeTime } from '../../src-renderer/text/time';

const indented = (json: string) =>
  indentJson(json)
    .map(({ text }) => text)
    .join('');

describe('indented JSON', () => {
  it('keeps numbers as they were written', () => {
    expect(indented('{"id":9007199254740993,"price":1.10}')).toBe(
      '{\n  "id": 9007199254740993,\n  "price": 1.10\n}',
    );
  });

  it('is laid out as JSON.stringify lays it out', () => {
    fc.assert(
      fc.property(fc.jsonValue(), (value) => {
        expect(indented(JSON.stringify(value))).toBe(JSON.stringify(value, null, 2));
      }),
      { seed: 1 },
    );
  });
});

describe('text on screen', () => {
  it('shortens snapshot ids, and no other name of a version', () => {
    expect(['41', '9007199254740993123', 'before-migration'].map(shortVersion)).toEqual([
      '41',
      '9007199…',
      'before-migration',
    ]);
  });

  it('shows characters that would hide or reorder a value', () => {
    expect(oneLine('a\nb\u202ec')).toBe('a↵b\\u202ec');
  });

  it('tells the ends of an axis apart by their times when they share a day', () => {
    const first = '2026-03-04T09:15:00';
    expect(axisEnds(first, '2026-03-04T17:02:09')).toEqual(['4 Mar 2026, 09:15:00', '17:02:09']);
    expect(axisEnds(first, '2026-03-05T09:15:00')).toEqual(['4 Mar 2026', '5 Mar 2026']);
  });

  it('finds the word that a query’s error points at', () => {
    const error = `No such column.\n\nLINE 1: select nope from t\n${' '.repeat(15)}^^^^`;
    expect(withQuotedLine(error)).toEqual({
      message: 'No such column.',
      line: { before: 'LINE 1: select ', fault: 'nope', after: ' from t' },
    });
    expect(withQuotedLine('Two\nlines')).toEqual({ message: 'Two\nlines' });
  });

  it('names a folder by its last part', () => {
    expect(['/data/lake/', 'C:\\data\\lake', 'lake', '/'].map(baseName)).toEqual([
      'lake',
      'lake',
      'lake',
      '/',
    ]);
  });

  it('never rounds a part to nothing or to the whole', () => {
    expect([0, 0.0001, 0.5, 0.998, 0.99999, 1].map(percent)).toEqual([
      '0%',
      '<1%',
      '50%',
      '99.8%',
      '99.9%',
      '100%',
    ]);
  });

  it('survives a time that cannot be read', () => {
    expect([exactTime('never'), relativeTime('never', 0)]).toEqual(['never', 'never']);
  });
});

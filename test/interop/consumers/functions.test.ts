import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Value } from '../../../src-main/engine/operations/consumers/bind/binding';
import * as lists from '../../../src-main/engine/operations/consumers/bind/function-list';
import { FUNCTIONS } from '../../../src-main/engine/operations/consumers/bind/functions';
import { isKnown, shown, typeFrom } from '../../../src-main/engine/operations/consumers/bind/types';
import { spark } from '../harness';

const ANALYSE = readFileSync(join(import.meta.dirname, 'analyse.py'), 'utf8');
/** Every case of the functions whose names match. All of them take minutes, so CI takes a sample. */
const CHOSEN = process.env.LAKEWRIGHT_FUNCTIONS;

const SAMPLES = {
  int: '1',
  bigint: '1L',
  'decimal(10,2)': 'CAST(1 AS decimal(10,2))',
  float: '1F',

  string: "'1'",
  date: "DATE '2026-01-01'",
  timestamp_ntz: "TIMESTAMP_NTZ '2026-01-01'",
  'array<bigint>': 'array(1L)',
  'map<int,string>': "map(1, 'a')",
};
/** Only where a parameter asks for one. */
const FURTHER = { boolean: 'true', 'array<string>': "array('a')" };
const TYPES = Object.keys(SAMPLES);
const USUAL = {
  number: 'int',
  numeric: 'int',
  whole: 'int',
  int: 'int',
  time: 'date',
  texts: 'string',
  any: 'int',
  measure: 'int',
  boolean: 'boolean',
  list: 'array<bigint>',
  collection: 'array<bigint>',
  strings: 'array<string>',
};

type Case = { name: string; types: string[]; sql: string };

const operandsOf = (types: string[]) => types.map((type) => FURTHER[type] ?? SAMPLES[type]);

function signatureCases(list: Record<string, string>, suffix = ''): Case[] {
  return Object.entries(list).flatMap(([signature, names]) => {
    const words = (signature.split('->')[0]!.match(/\w+/g) ?? []).filter(
      (word) => word !== 'setting',
    );
    const usual = words.map((word) => USUAL[word] ?? 'string');
    const varied = usual.flatMap((_, index) => TYPES.map((type) => usual.with(index, type)));
    return names.split(' ').flatMap((name) =>
      (words.length > 0 ? varied : [[]]).map((types) => ({
        name,
        types,
        sql: `${name}(${operandsOf(types).join(', ')})${suffix}`,
      })),
    );
  });
}

const CASES: Case[] = [
  ...signatureCases(lists.SCALARS),
  ...signatureCases(lists.AGGREGATES),
  ...signatureCases(lists.WINDOW_FUNCTIONS, ' OVER (ORDER BY 1)'),
  ...['round', 'floor', 'string', 'int', 'date', 'timestamp', 'decimal'].flatMap((name) =>
    TYPES.map((type) => ({ name, types: [type], sql: `${name}(${SAMPLES[type]})` })),
  ),
  ...TYPES.flatMap((left) => TYPES.map((right) => [left, right])).flatMap((types) => [
    ...['+', '-', '*', '/', '%', 'div', '=', '<', '||', '&'].map((name) => ({
      name,
      types,
      // A literal beside a decimal would have a type of its own.
      sql: operandsOf(types)
        .map((sql) => `coalesce(${sql})`)
        .join(` ${name} `),
    })),
    ...['nullif', 'pmod', 'sequence', 'array', 'element_at', 'array_contains', 'coalesce'].map(
      (name) => ({
        name,
        types,
        sql: `${name}(${operandsOf(types)
          .map((sql) => `coalesce(${sql})`)
          .join(', ')})`,
      }),
    ),
  ]),
];

/** What we claim of a call: its type, that it fails, or nothing. */
function claim({ name, types }: Case): string | undefined {
  const operands = types.map((type) => ({ type: typeFrom(type) }) as Value);
  const { type, rejects, tolerates = () => true } = FUNCTIONS.get(name)!.rule(operands);
  if (rejects) return 'fails';
  const isSure =
    type && isKnown(type) && operands.every((each, index) => tolerates(index, { kind: 'void' }));
  return isSure ? shown(type).replaceAll(', ', ',') : undefined;
}

test("every claim about a function's operands and result is true in Spark", async () => {
  const cases = CASES.filter((each) => claim(each)).filter(({ name }, index) =>
    CHOSEN ? new RegExp(CHOSEN).test(name) : index % 23 === 0,
  );
  const outcomes = await spark.python<{ columns?: string; error?: string }[]>(ANALYSE, {
    statements: cases.map(({ sql }) => ({ text: `SELECT ${sql} AS x`, view: null, writes: false })),
  });
  const wrong = cases.flatMap((each, index) => {
    const { columns, error } = outcomes[index]!;
    const theirs = columns?.slice('struct<x:'.length, -1) ?? 'fails';
    return theirs === claim(each)
      ? []
      : [`${each.sql}: ${claim(each)}, not ${error?.slice(0, 60) ?? theirs}`];
  });
  expect(wrong).toEqual([]);
  expect(cases.length).toBeGreaterThan(CHOSEN ? 0 : 100);
});

test('every function that we name is one of Spark’s', async () => {
  const theirs = (await spark.sql<{ function: string }>('SHOW SYSTEM FUNCTIONS')).map(
    (row) => row.function,
  );
  const ours = [...FUNCTIONS.keys()].filter((name) => /^\w+$/.test(name));
  // These two are part of its grammar.
  expect(ours.filter((name) => !theirs.includes(name))).toEqual(['timestampdiff', 'timestampadd']);
});

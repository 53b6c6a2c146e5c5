import fc from 'fast-check';
import { jsonNumber, parseJson, stringifyJson } from '../../src-main/engine/codecs/json';

/** Plain numbers that choose a place, a kind of change and a replacement in any input. */
export type Mutation = [where: number, how: number, what: number];

export const choice = fc.noBias(fc.nat(99_999));
export const mutations = fc.array(fc.tuple(choice, choice, choice), { minLength: 1, maxLength: 2 });

export const pick = <T>(items: readonly T[], number: number) => items[number % items.length];

const EDGES = [0, -1, 39, 2 ** 31, 2 ** 53 - 1, -(2 ** 53 - 1)];
const NUMBERS = [...EDGES, ...EDGES, 1, 2, 1.5, jsonNumber(2n ** 63n - 1n), jsonNumber('1e999')];
/** No host is named here: a mutated path must stay on this machine. */
const TEXTS = [
  ...['', ' ', 'x', '-1', '1e999', '99999999999999999999', 'NaN', 'true', 'null', '{}', '[]', '{'],
  ...['__proto__', 'constructor', 'toString', "a'b", 'a"b', '`', '\\', 'a\0b', '\ud800', 'a\nb'],
  ...['%', '%zz', '%00', '*', 'a/../b', 'file:', 'x:y', 'x'.repeat(5000), '+999999-12-31'],
  ...['decimal(0,0)', 'decimal(99,99)', 'decimal(999999999,1)', 'fixed[0]', 'fixed[99999999999]'],
  ...['bucket[0]', 'truncate[0]', 'bucket[99999999999]', 'hour', 'void', 'variant', 'unknown'],
  ...['binary', 'boolean', 'date', 'double', 'long', 'string', 'uuid', 'char(99999999999)'],
];
const ANYTHING = [null, true, false, [], {}, [null], [[]], { x: null }, ...NUMBERS, ...TEXTS];

const isContainer = (value) =>
  Array.isArray(value) ||
  (typeof value === 'object' && value !== null && !Buffer.isBuffer(value) && !isNumber(value));
const isNumber = (value) => typeof value === 'number' || value?.isLosslessNumber === true;

/** Delta keeps schemas and statistics as JSON inside strings, and so does Iceberg its name mapping. */
class Embedded {
  constructor(public value) {}
}

function mapTree(value, change) {
  const entries = () => Object.entries(value).map(([key, inner]) => [key, change(inner)]);
  if (!isContainer(value)) return value;
  return Array.isArray(value) ? value.map(change) : Object.fromEntries(entries());
}

function opened(value) {
  if (typeof value !== 'string' || !/^[{[]./.test(value)) return mapTree(value, opened);
  try {
    return new Embedded(opened(parseJson(value)));
  } catch {
    return value;
  }
}

const closed = (value) =>
  value instanceof Embedded ? stringifyJson(closed(value.value)) : mapTree(value, closed);

function placesIn(holder): [holder: object, key: string][] {
  return Object.keys(holder).flatMap((key) => [
    [holder, key],
    ...(isContainer(holder[key]) ? placesIn(holder[key]) : []),
  ]);
}

/** Most replacements are of the same kind as the value, so that they pass the first checks. */
function alike(value, what) {
  if (Buffer.isBuffer(value)) return mutateBytes(value, [[what, what >> 3, what >> 6]]);
  if (typeof value === 'boolean') return !value;
  if (typeof value === 'string') return pick(TEXTS, what);
  return isNumber(value) ? pick(NUMBERS, what) : pick([[], {}, null], what);
}

export function mutateTree(tree, changes: Mutation[]) {
  return changes.reduce((before, [where, how, what]) => {
    const root = { tree: opened(before) };
    const places = placesIn(root);
    // By name first, or the members of long lists would get all the attention.
    const name = pick([...new Set(places.map(([, key]) => key))], where);
    const namesakes = places.filter(([, key]) => key === name);
    const [holder, key] = pick(namesakes, where >> 6);
    const value = holder[key];
    const remove = () =>
      Array.isArray(holder) ? holder.splice(Number(key), 1) : Reflect.deleteProperty(holder, key);
    const [donor, donorKey] = pick(places, what);
    const replace = () => (holder[key] = alike(value, what));
    const replaceAll = () => namesakes.map(([each]) => (each[key] = alike(each[key], what)));
    const replaceNumbers = () => {
      const numbers = places.filter(([each, member]) => isNumber(each[member]));
      for (const [each, member] of numbers.filter((_, index) => index % 12 === where % 12))
        each[member] = pick(EDGES, what);
    };
    const edits = [
      ...[replace, replace, replaceAll, replaceAll, replaceNumbers, replaceNumbers, remove],
      () => (holder[key] = pick(ANYTHING, what)),
      () => (holder[key] = closed(donor[donorKey])),
      () => {
        if (Array.isArray(holder)) return holder.push(closed(value));
        remove();
        return Object.defineProperty(holder, pick(TEXTS, what), { value, enumerable: true });
      },
    ];
    pick(edits, how >> 1)();
    return closed(root.tree ?? null);
  }, tree);
}

const RUNS = ['00', 'ff', '7f', '80', 'ffffff7f', '00000000', 'ffffffff', 'feffffffffffff0f', '0a'];

export function mutateBytes(bytes: Uint8Array, changes: Mutation[]): Buffer {
  return changes.reduce((before: Buffer, [where, how, what]) => {
    // Headers and footers hold most of the structure.
    const near = where % 24;
    const wanted = pick([where, where, near, before.length - near], how >> 4);
    const at = Math.max(0, wanted) % (before.length + 1);
    const run = Buffer.from(pick(RUNS, what), 'hex');
    const [head, tail] = [before.subarray(0, at), before.subarray(at)];
    const edits = [
      [head, Buffer.of((tail[0] ?? 0) ^ (1 << (what % 8))), tail.subarray(1)],
      [head, Buffer.of(what), tail.subarray(1)],
      [head, run, tail.subarray(run.length)],
      [head, run, tail],
      [head, tail.subarray(1 + (what % 16))],
      [head, tail.subarray(0, what % 64), tail],
      [head],
    ];
    return Buffer.concat(pick(edits, how));
  }, Buffer.from(bytes));
}

const PIECES = [
  ...'( ) [ ] < > , . : ; \' " ` \\ - * / % = ! /* */ -- :: || { } \n \r \t \0 \ud800 😀'.split(
    ' ',
  ),
  ..."NULL NOT AND IN AS CASE END CAST LIKE INTERVAL struct< array< decimal( X' DATE".split(' '),
  ...'0 -1 38 39 1e999999999 1e999999999BD 1e-999999999BD 99999999999999999999 2147483648'.split(
    ' ',
  ),
  ...TEXTS.map((text) => `'${text}'`),
  ...['__proto__', 'constructor', '``', ' '.repeat(20_000), '('.repeat(2000), '9'.repeat(2000)],
];

/** Works on words and symbols. `donors` lend theirs. */
export function mutateText(text: string, changes: Mutation[], donors = [text]): string {
  const tokensOf = (source: string) => source.match(/'[^'\n]*'|[\w.]+ ?|[^] ?/g) ?? [''];
  return changes.reduce((before, [where, how, what]) => {
    const tokens = tokensOf(before);
    const at = where % tokens.length;
    const [piece, lent] = [pick(PIECES, what), pick(tokensOf(pick(donors, what)), what >> 4)];
    const edits: [removed: number, ...inserted: string[]][] = [
      [1],
      [tokens.length],
      [1, piece],
      [1, piece],
      [0, piece],
      [1, lent],
      [1, lent],
      [0, lent],
      [
        0,
        tokens
          .slice(at, at + 1 + (what % 3))
          .join('')
          .repeat(pick([1, 300], what >> 2)),
      ],
    ];
    tokens.splice(at, ...pick(edits, how));
    return tokens.join('');
  }, text);
}

/** One time in seven the text is damaged as bytes, and otherwise it stays JSON. */
export function mutateJson(bytes: Uint8Array, changes: Mutation[], form: 'one' | 'lines' = 'one') {
  if (changes[0][1] % 7 === 0) return mutateBytes(bytes, changes);
  const text = Buffer.from(bytes).toString().trim();
  if (form === 'one') return Buffer.from(stringifyJson(mutateTree(parseJson(text), changes)));
  const lines = [mutateTree(text.split('\n').map(parseJson), changes)].flat();
  return Buffer.from(lines.map((line) => `${stringifyJson(line)}\n`).join(''));
}

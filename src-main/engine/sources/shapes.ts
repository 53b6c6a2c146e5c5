import { isSafeNumber } from 'lossless-json';
import { sqlNames } from '../duckdb/sql';
import { isJsonObject, jsonText, type Json } from '../codecs/json';
import { MAX_PRECISION, namedField, type DataType, type Field } from '../model/schema';
import { requireWithin } from '../util/limits';
import { dateCodeObjection, mayBeCode, type NumberForms } from './codes';
import { shown } from './mismatch';
import { nameKey } from './names';
import type { ColumnTextReason, TextReason, SourceSurvey } from './reader';
import { anyOf, MOST_SKIMMED_VALUES } from './skim';
import {
  DATE_PATTERN,
  NON_FINITE,
  PLAIN_DATE,
  PLAIN_TIMESTAMP,
  readDate,
  TIME_PATTERN,
  zoneOf,
} from './spellings';

/**
 * Each class here observes values, and then gives the narrowest type that holds them all. Its
 * `familiar` is a pattern for values that would change nothing that it knows, for a `Skim`.
 */

/** An object with more keys than this, over all rows, is a map. */
const MOST_MEMBERS = 1000;

/** A type, or why there is none but text. */
export type Inferred = DataType | TextReason;

/** The type, with a doubt added where it is text for a reason. */
export function typeOrText(
  inferred: Inferred,
  path: string[],
  doubts: ColumnTextReason[],
): DataType {
  if ('kind' in inferred) return inferred;
  doubts.push({ ...inferred, path });
  return { kind: 'string' };
}

/** Whether these are the digits of a double, as `%.17g` or `%.18e` prints them. */
function isPrintedDouble(digits: string, significant: string): boolean {
  if (significant.length > 100) return false;
  const printed = Math.abs(Number(digits)).toExponential(Math.max(0, significant.length - 1));
  return printed.replace(/\.|e.*/g, '') === significant;
}

export class NumberShape {
  #whole = 1;
  #scale = 0;
  #seen = { unit: 1, bound: 10 };
  #isLong = true;
  #isWhole = true;
  #isDouble = true;
  /** The first number of which a double would lose digits. */
  #rounded: string | undefined;
  #isFinite = true;

  /** `digits` is a number in plain form, or the name of one that is not finite. */
  add(digits: string): void {
    const point = digits.indexOf('.');
    if (digits.length < 16 && /^-?[\d.]+$/.test(digits)) {
      this.#widen(point < 0 ? digits.length : point, point < 0 ? 0 : digits.length - point - 1);
      this.#isWhole &&= point < 0;
      this.#isLong &&= point < 0;
    } else if (NON_FINITE.test(digits)) {
      this.#isFinite = this.#isLong = false;
    } else {
      const [, whole = '', fraction = '', exponent] =
        /(\d*)\.?(\d*)(?:e(.+))?$/i.exec(digits) ?? [];
      const shift = Number(exponent ?? 0);
      this.#widen(whole.length + shift, fraction.length - shift);
      this.#isWhole &&= point < 0 && !exponent;
      this.#isLong &&= this.#isWhole && BigInt.asIntN(64, BigInt(digits)) === BigInt(digits);
      if (this.#rounded !== undefined || isSafeNumber(digits.replace(/^\+/, ''))) return;
      this.#isDouble = false;
      if (!isPrintedDouble(digits, (whole + fraction).replace(/^0+|0+$/g, '')))
        this.#rounded = digits;
    }
  }

  /** Formats a number only if it may have more whole or fractional digits than any so far. */
  addDouble(value: number): void {
    const { unit, bound } = this.#seen;
    const scaled = Math.round(value * unit);
    if (Math.abs(scaled) < bound && scaled / unit === value) return;
    this.add(String(value));
    const scale = Math.min(this.#scale, 15);
    this.#seen = { unit: 10 ** scale, bound: 10 ** Math.min(this.#whole + scale, 15) };
  }

  #widen(whole: number, scale: number): void {
    this.#whole = Math.max(this.#whole, whole);
    this.#scale = Math.max(this.#scale, scale);
  }

  /** Numbers of under 16 characters, no wider than those seen. Never -0. */
  familiar({ isSigned, beforeDecimals }: NumberForms = { isSigned: true, beforeDecimals: '' }) {
    const whole = (most: number) => `(?:0|[1-9]\\d{0,${most - 1}})`;
    const [digits, scale] = [Math.min(this.#whole, 15), Math.min(this.#scale, 13)];
    const negative = isSigned && digits > 1 && `-(?=[0.]*[1-9])${whole(digits - 1)}`;
    const integer = anyOf(whole(digits), negative);
    if (scale === 0 || this.#isWhole || beforeDecimals === undefined) return integer;
    const fraction = anyOf(`\\.${beforeDecimals}\\d{1,${scale}}`, '');
    return `${digits + scale < 15 ? '' : '(?![-.\\d]{16})'}${integer}${fraction}`;
  }

  /** Numbers as large and as fine as any that was seen. */
  get extremes(): string[] {
    const whole = '9'.repeat(this.#whole);
    const fine = `${'0'.repeat(Math.max(0, this.#scale - 1))}1`;
    return this.#scale === 0 ? [whole] : [whole, `${whole}.${fine}`, `0.${fine}`];
  }

  get isLong(): boolean {
    return this.#isLong;
  }

  get isLongOrDouble(): boolean {
    return this.#isLong || (this.#isDouble && this.#isFinite);
  }

  type(): Inferred {
    if (this.#isLong) return { kind: 'long' };
    const isId = this.#isWhole && this.#isFinite;
    if (this.#isDouble && !isId) return { kind: 'double' };
    if (this.#isFinite && this.#whole + this.#scale <= MAX_PRECISION)
      return { kind: 'decimal', precision: MAX_PRECISION, scale: this.#scale };
    if (this.#rounded === undefined && !isId) return { kind: 'double' };
    const what = this.#rounded === undefined ? 'its numbers' : shown(this.#rounded);
    return { reason: `no type of number keeps every digit of ${what} in this column` };
  }
}

export class DateShape {
  #hasZoned = false;
  #hasZoneless = false;
  #objection: TextReason | undefined;

  /** Whether the text is a date or timestamp in a form that nearly all are in. */
  addPlain(text: string): boolean {
    if (text.length === 10) return PLAIN_DATE.test(text);
    if (!PLAIN_TIMESTAMP.test(text)) return false;
    this.#addTime(text.endsWith('Z'));
    return true;
  }

  /** `iso` is what `text` reads as. */
  add(text: string, iso: string, line: number): void {
    if (iso.includes('T')) this.#addTime(zoneOf(iso) !== undefined);
    if (mayBeCode(text, iso)) this.#objection ??= dateCodeObjection({ text, line });
    if (!/[.,]\d{6}\d*[1-9]/.test(iso)) return;
    const reason = `line ${line} has nanoseconds, which a new table's timestamps do not keep`;
    this.#objection ??= { reason, isCertain: true };
  }

  familiar(): string {
    const zone = anyOf(this.#hasZoned && 'Z', this.#hasZoneless && '');
    return DATE_PATTERN + anyOf(TIME_PATTERN + zone, '');
  }

  #addTime(isZoned: boolean): void {
    if (isZoned) this.#hasZoned = true;
    else this.#hasZoneless = true;
  }

  type(): Inferred {
    if (this.#objection) return this.#objection;
    if (this.#hasZoned && this.#hasZoneless)
      return {
        reason: 'only some of its times have a zone. Give it a type to read the others as UTC',
      };
    return this.#hasZoned || this.#hasZoneless
      ? { kind: 'timestamp', zoned: this.#hasZoned, unit: 'micros' }
      : { kind: 'date' };
  }
}

type Kind = 'boolean' | 'number' | 'date' | 'string' | 'list' | 'object';

const UNESCAPED = String.raw`[^"\\\0-\x1f]*`;
/** Any escape but half of a surrogate pair. */
const ESCAPE = String.raw`\\(?:["\\/bfnrt]|u(?![dD][89a-fA-F])[\da-fA-F]{4}|u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2})`;
const STRING = `"${UNESCAPED}(?:${ESCAPE}${UNESCAPED})*"`;

export class JsonShape {
  /** The first line on which each kind of value occurs. */
  readonly #kinds = new Map<Kind, number>();
  readonly #numbers = new NumberShape();
  readonly #dates = new DateShape();
  readonly #members = new Map<string, { name: string; shape: JsonShape }>();
  readonly #byKey = new Map<string, JsonShape>();
  /** As a member: its first spelling, and a number above that of any member it has followed. */
  #key = '';
  #rank = 0;
  #lastKind: Kind | undefined;
  #element: JsonShape | undefined;
  #isMap = false;
  #isPlain = true;
  #example: Json | undefined;

  /** The row itself has a depth of 0. `keys` counts those of every object in the file. */
  constructor(
    private readonly depth = 0,
    private readonly keys = { count: 0 },
  ) {}

  add(value: Json | undefined, line: number): void {
    if (value === null || value === undefined) return;
    const kind = this.#take(value, line);
    if (kind === this.#lastKind) return;
    this.#lastKind = kind;
    if (!this.#kinds.has(kind)) this.#kinds.set(kind, line);
    this.#example ??= value;
  }

  #child(): JsonShape {
    requireWithin('typeDepth', this.depth);
    return new JsonShape(this.depth + 1, this.keys);
  }

  examples(): SourceSurvey['examples'] {
    return [...this.#members.values()].map(({ name, shape }) => [
      name,
      shape.#example === undefined ? undefined : jsonText(shape.#example),
    ]);
  }

  /** Whether DuckDB, told the inferred types, finds every key and reads every value exactly. */
  get isPlain(): boolean {
    const isMap = this.#isMap || (this.#kinds.has('object') && this.#members.size === 0);
    return (
      this.#isPlain &&
      !isMap &&
      this.#distinctKinds().length <= 1 &&
      this.#numbers.isLongOrDouble &&
      (this.#element?.isPlain ?? true) &&
      [...this.#members.values()].every(({ shape }) => shape.isPlain)
    );
  }

  /** Strict JSON, with keys in their usual order and none twice. */
  familiar(): string | undefined {
    return this.keys.count > MOST_SKIMMED_VALUES ? undefined : this.#objectPattern();
  }

  #objectPattern(): string {
    const members = [...this.#members.values()]
      .map(({ shape }) => shape)
      .sort((left, right) => left.#rank - right.#rank)
      .map((shape) => {
        const key = JSON.stringify(shape.#key).replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
        return anyOf(`${key}: ?${shape.#valuePattern()}(?:, ?(?=")|(?=\\}))`, '');
      });
    return `\\{${members.join('')}\\}`;
  }

  #valuePattern(): string {
    const kinds = this.#kinds;
    return anyOf(
      kinds.has('string') ? STRING : kinds.has('date') && `"${this.#dates.familiar()}"`,
      kinds.has('number') && this.#numbers.familiar(),
      kinds.has('boolean') && 'true|false',
      kinds.has('object') && !this.#isMap && this.#objectPattern(),
      this.#element && `\\[(?:${this.#element.#valuePattern()}(?:, ?(?!\\])|(?=\\])))*\\]`,
      'null',
    );
  }

  /** Among other text, a date is text. */
  #distinctKinds(): [Kind, number][] {
    return [...this.#kinds].filter(([kind]) => kind !== 'date' || !this.#kinds.has('string'));
  }

  #take(value: NonNullable<Json>, line: number): Kind {
    if (typeof value === 'string') return this.#takeText(value, line);
    if (typeof value === 'boolean') return 'boolean';
    if (Array.isArray(value)) {
      this.#element ??= this.#child();
      for (const item of value) this.#element.add(item, line);
      return 'list';
    }
    if (typeof value === 'number') {
      this.#numbers.addDouble(value);
      // DuckDB drops the sign of -0, and takes 1.2345e18 to an integer by way of a double.
      this.#isPlain &&= Math.abs(value) <= Number.MAX_SAFE_INTEGER && !Object.is(value, -0);
      return 'number';
    }
    if (!isJsonObject(value)) {
      this.#numbers.add(value.value);
      return 'number';
    }
    let rank = 0;
    // V8 reads members faster in `for…in` than by `Object.keys`.
    for (const key in value) {
      if (this.#isMap) break;
      const member = this.#member(key);
      rank = member.#rank = Math.max(member.#rank, rank + 1);
      member.add(value[key], line);
    }
    return 'object';
  }

  #takeText(text: string, line: number): Kind {
    if (this.#lastKind === 'string' || this.#kinds.has('string')) return 'string';
    if (this.#dates.addPlain(text)) return 'date';
    // Export writes NaN as a string.
    if (this.#kinds.has('number') && NON_FINITE.test(text)) {
      this.#numbers.add(text);
      return 'number';
    }
    const iso = /^\d{4}-/.test(text) ? readDate(text, 'dmy') : undefined;
    if (iso === undefined) return 'string';
    this.#dates.add(text, iso, line);
    this.#isPlain = false;
    return 'date';
  }

  #member(name: string): JsonShape {
    const known = this.#byKey.get(name);
    if (known) return known;
    const found = this.#members.get(nameKey(name)) ?? {
      name: name.trim().normalize(),
      shape: this.#child(),
    };
    if (!this.#members.has(nameKey(name))) found.shape.#key = name;
    this.#members.set(nameKey(name), found);
    this.#byKey.set(name, found.shape);
    this.#isPlain &&= name === found.name && name === sqlNames([found])[0];
    requireWithin('columns', ++this.keys.count);
    if (this.depth > 0 && this.#members.size > MOST_MEMBERS) {
      this.#isMap = true;
      this.keys.count -= this.#byKey.size;
      this.#byKey.clear();
    }
    return found.shape;
  }

  fields(doubts: ColumnTextReason[], parents: string[] = []): Field[] {
    return [...this.#members.values()].map(({ name, shape }) =>
      namedField(name, shape.#type(doubts, [...parents, name])),
    );
  }

  #type(doubts: ColumnTextReason[], path: string[]): DataType {
    const kinds = this.#distinctKinds();
    const [[kind] = [], other] = kinds;
    if (other) {
      const mix = kinds.map(([name, line]) => `${name} (line ${line})`).join(', ');
      doubts.push({ path, reason: `it mixes ${mix}` });
      return { kind: 'string' };
    }
    const example = this.#example;
    if (
      kind === 'string' &&
      typeof example === 'string' &&
      !/^\d{4}-/.test(example) &&
      (readDate(example, 'dmy') ?? readDate(example, 'mdy'))
    )
      doubts.push({
        path,
        reason: `"${example}" is not in ISO form. Give it a type to read dates`,
      });
    if (kind === 'number') return typeOrText(this.#numbers.type(), path, doubts);
    if (kind === 'date') return typeOrText(this.#dates.type(), path, doubts);
    if (kind === 'list') {
      const type = (this.#element ?? new JsonShape()).#type(doubts, [...path, 'element']);
      return { kind, element: namedField('element', type) };
    }
    if (kind !== 'object') return { kind: kind ?? 'void' };
    if (!this.#isMap && this.#members.size > 0)
      return { kind: 'struct', fields: this.fields(doubts, path) };
    const text: DataType = { kind: 'string' };
    return { kind: 'map', key: namedField('key', text, false), value: namedField('value', text) };
  }
}

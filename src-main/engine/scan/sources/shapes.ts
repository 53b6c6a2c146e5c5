import { isSafeNumber } from 'lossless-json';
import { isJsonObject, jsonText, numberText, type Json } from '../../model/json';
import { requireWithin } from '../../model/limits';
import { MAX_PRECISION, namedField, type DataType, type Field } from '../../model/schema';
import * as patterns from './json-patterns';
import { nameKey } from './names';
import type { Doubt, Survey } from './reader';
import { NON_FINITE, PLAIN_DATE, PLAIN_TIMESTAMP, readDate, zoneOf } from './spellings';

/**
 * Each of these watches values go by, and then names the narrowest type that holds them all.
 * Its `pattern` matches JSON values that would change nothing about it.
 */

/** An object with more keys than this, over all rows, is a map. */
const MOST_MEMBERS = 1000;

export class NumberShape {
  #whole = 1;
  #scale = 0;
  #isLong = true;
  #isDouble = true;
  #isFinite = true;

  /** `digits` is a number in plain form, or the name of one that is not finite. */
  add(digits: string): void {
    const point = digits.indexOf('.');
    if (digits.length < 16 && /^-?[\d.]+$/.test(digits)) {
      this.#widen(point < 0 ? digits.length : point, point < 0 ? 0 : digits.length - point - 1);
      this.#isLong &&= point < 0;
    } else if (NON_FINITE.test(digits)) {
      this.#isFinite = this.#isLong = false;
    } else {
      const [, whole = '', fraction = '', exponent] =
        /(\d*)\.?(\d*)(?:e(.+))?$/i.exec(digits) ?? [];
      const shift = Number(exponent ?? 0);
      this.#widen(whole.length + shift, fraction.length - shift);
      this.#isLong &&=
        point < 0 && !exponent && BigInt.asIntN(64, BigInt(digits)) === BigInt(digits);
      this.#isDouble &&= isSafeNumber(digits.replace(/^\+/, ''));
    }
  }

  #widen(whole: number, scale: number): void {
    this.#whole = Math.max(this.#whole, whole);
    this.#scale = Math.max(this.#scale, scale);
  }

  pattern(): string {
    const digits = Math.min(this.#whole, 15);
    const whole = `0|${patterns.wholeNumber(digits)}${digits > 1 ? `|-0|-${patterns.wholeNumber(digits - 1)}` : ''}`;
    const fraction =
      this.#isLong || this.#scale < 1 ? '' : `(?:\\.\\d{1,${Math.min(this.#scale, 15)}})?`;
    return `(?![-\\d.]{16})(?:${whole})${fraction}`;
  }

  type(): DataType {
    if (this.#isLong) return { kind: 'long' };
    const fitsDecimal = this.#isFinite && this.#whole + this.#scale <= MAX_PRECISION;
    if (this.#isDouble || !fitsDecimal) return { kind: 'double' };
    return { kind: 'decimal', precision: MAX_PRECISION, scale: this.#scale };
  }
}

export class DateShape {
  #hasTime = false;
  #hasZone = false;
  #isFine = false;

  /** Whether the text is a date or timestamp in a form that nearly all are in. */
  addPlain(text: string): boolean {
    if (text.length === 10) return PLAIN_DATE.test(text);
    if (!PLAIN_TIMESTAMP.test(text)) return false;
    this.#hasTime = true;
    this.#hasZone ||= text.endsWith('Z');
    return true;
  }

  add(iso: string): void {
    this.#hasTime ||= iso.includes('T');
    this.#hasZone ||= zoneOf(iso) !== undefined;
    this.#isFine ||= /[.,]\d{6}\d*[1-9]/.test(iso);
  }

  pattern(): string {
    const timestamp = this.#hasZone ? patterns.TIMESTAMP : patterns.ZONELESS_TIMESTAMP;
    return this.#hasTime ? `${timestamp}|${patterns.DATE}` : patterns.DATE;
  }

  /** Nanoseconds stay text, since a new table has no type that keeps them. */
  type(): DataType {
    if (this.#isFine) return { kind: 'string' };
    return this.#hasTime
      ? { kind: 'timestamp', zoned: this.#hasZone, unit: 'micros' }
      : { kind: 'date' };
  }
}

type Kind = 'boolean' | 'number' | 'date' | 'string' | 'list' | 'object';

export class JsonShape {
  /** The first line on which each kind of value occurs. */
  readonly #kinds = new Map<Kind, number>();
  readonly #numbers = new NumberShape();
  readonly #dates = new DateShape();
  readonly #members = new Map<string, { name: string; shape: JsonShape }>();
  readonly #byKey = new Map<string, JsonShape>();
  #element: JsonShape | undefined;
  #isMap = false;
  #example: Json | undefined;

  /** The row itself has a depth of 0. `keys` counts those of every object in the file. */
  constructor(
    private readonly depth = 0,
    private readonly keys = { count: 0 },
  ) {}

  add(value: Json | undefined, line: number): void {
    if (value === null || value === undefined) return;
    const kind = this.#take(value, line);
    if (!this.#kinds.has(kind)) this.#kinds.set(kind, line);
    this.#example ??= value;
  }

  pattern(): string {
    const kinds = [...this.#kinds.keys()].filter(
      (kind) => kind !== 'date' || !this.#kinds.has('string'),
    );
    return [
      ...kinds.map((kind) => this.#patternOf(kind)),
      ...(this.depth > 0 ? ['null'] : []),
    ].join('|');
  }

  #patternOf(kind: Kind): string {
    switch (kind) {
      case 'boolean':
        return patterns.BOOLEAN;
      case 'number':
        return this.#numbers.pattern();
      case 'date':
        return this.#dates.pattern();
      case 'string':
        return patterns.STRING;
      case 'list':
        return patterns.listPattern(this.#element?.pattern() ?? patterns.NOTHING);
      case 'object':
        return patterns.objectPattern(
          [...this.#byKey]
            .filter(([key]) => patterns.PLAIN_KEY.test(key))
            .map(([key, shape]) => ({ key, value: shape.pattern() })),
        );
    }
  }

  #child(): JsonShape {
    requireWithin('typeDepth', this.depth);
    return new JsonShape(this.depth + 1, this.keys);
  }

  examples(): Survey['examples'] {
    return [...this.#members.values()].map(({ name, shape }) => [
      name,
      shape.#example === undefined ? undefined : jsonText(shape.#example),
    ]);
  }

  #take(value: NonNullable<Json>, line: number): Kind {
    if (typeof value === 'string') return this.#takeText(value);
    if (typeof value === 'boolean') return 'boolean';
    if (Array.isArray(value)) {
      this.#element ??= this.#child();
      for (const item of value) this.#element.add(item, line);
      return 'list';
    }
    if (!isJsonObject(value)) {
      this.#numbers.add(numberText(value) ?? '');
      return 'number';
    }
    for (const key of Object.keys(value)) {
      if (this.#isMap) break;
      this.#member(key).add(value[key], line);
    }
    return 'object';
  }

  #takeText(text: string): Kind {
    if (this.#kinds.has('string')) return 'string';
    if (this.#dates.addPlain(text)) return 'date';
    // Export writes NaN as a string.
    if (this.#kinds.has('number') && NON_FINITE.test(text)) {
      this.#numbers.add(text);
      return 'number';
    }
    const iso = /^\d{4}-/.test(text) ? readDate(text, 'dmy') : undefined;
    if (iso !== undefined) this.#dates.add(iso);
    return iso === undefined ? 'string' : 'date';
  }

  #member(name: string): JsonShape {
    const known = this.#byKey.get(name);
    if (known) return known;
    const found = this.#members.get(nameKey(name)) ?? {
      name: name.trim().normalize(),
      shape: this.#child(),
    };
    this.#members.set(nameKey(name), found);
    this.#byKey.set(name, found.shape);
    requireWithin('columns', ++this.keys.count);
    if (this.depth > 0 && this.#members.size > MOST_MEMBERS) {
      this.#isMap = true;
      this.keys.count -= this.#byKey.size;
      this.#byKey.clear();
    }
    return found.shape;
  }

  fields(doubts: Doubt[], parents: string[] = []): Field[] {
    return [...this.#members.values()].map(({ name, shape }) =>
      namedField(name, shape.#type(doubts, [...parents, name])),
    );
  }

  #type(doubts: Doubt[], path: string[]): DataType {
    const kinds = [...this.#kinds].filter(
      ([kind]) => kind !== 'date' || !this.#kinds.has('string'),
    );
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
    if (kind === 'number') return this.#numbers.type();
    if (kind === 'date') return this.#dates.type();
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

import type { DateOrder, DecimalMark, ReadOptions } from '../../contract/sources';
import { isNumeric } from '../expression/numeric-types';
import { isPrimitive, namedField, typeName, type DataType, type Field } from '../model/schema';
import { CodeDetector } from './codes';
import { exactNumber } from './fit-text';
import { shown } from './mismatch';
import type { ColumnTextReason } from './reader';
import { DateShape, NumberShape, typeOrText, type Inferred } from './shapes';
import { NON_FINITE, readDate, readNumber, type Spelling } from './spellings';

/** After this many values that are neither numbers nor dates, a column is plainly text. */
const ENOUGH_TEXT = 1000;

const WITH_UNIT = /^-?\p{Sc} ?-?\d[\d., ]*$|^-?\d[\d., ]*(\p{Sc}|%|[kmc]?[gm]|EUR|USD|GBP)$/u;

/** An address such as 10.100.200.150 also reads as a number with a decimal comma. */
const ADDRESS = /^(?:(?:1?\d?\d|2[0-4]\d|25[0-5])(?:\.(?!$)|$)){4}$/;

const BARE_NUMBER = /^-?\d+(\.\d+)?$/;
const SCIENTIFIC = /^-?\d+(\.\d+)?e[+-]?\d\d?$/i;

/** Counts the values that are valid in only one of two formats. */
class Votes<Choice extends string> {
  /** Whether some value has two readings. */
  hasDoubts = false;
  readonly #counts = new Map<Choice, number>();

  add(choice: Choice): void {
    this.#counts.set(choice, (this.#counts.get(choice) ?? 0) + 1);
  }

  get isSplit(): boolean {
    return this.#counts.size > 1;
  }

  get winner(): Choice | undefined {
    return [...this.#counts].sort((a, b) => b[1] - a[1])[0]?.[0];
  }
}

/** What the values of one CSV column have in common. */
export class CsvColumn {
  readonly marks = new Votes<DecimalMark>();
  readonly orders = new Votes<DateOrder>();
  /** The separator in a number such as 1,234, which has two readings. */
  doubtfulMark: string | undefined;
  readonly #numbers = { point: new NumberShape(), comma: new NumberShape() };
  readonly #dates = new DateShape();
  readonly #counts = { boolean: 0, number: 0, date: 0, text: 0 };
  readonly #firsts: Partial<Record<string, { text: string; line: number }>> = {};
  readonly #codes: CodeDetector;
  #hasAddress = false;
  /** Whether its numbers and dates are all spelled as DuckDB expects, and no value is "". */
  #isPlain = true;
  #hasExponent = false;
  /** The `#premises` under which values were first called familiar. */
  #assumed: string | undefined;

  constructor(
    readonly name: string,
    private readonly statedOrder?: DateOrder,
  ) {
    this.#codes = new CodeDetector(name);
  }

  add(text: string | null | undefined, line: number): void {
    if (text === '') this.#isPlain = false;
    if (!text || this.isSurelyText) return;
    const kind = this.#takeDate(text, line)
      ? 'date'
      : this.#takeNumber(text, line)
        ? 'number'
        : /^(true|false)$/i.test(text)
          ? 'boolean'
          : 'text';
    if (this.#counts[kind]++ === 0) this.#firsts[kind] = { text, line };
  }

  #takeNumber(text: string, line: number): boolean {
    const isBare = /^-?\d+$/.test(text) || NON_FINITE.test(text);
    const point = isBare ? text : readNumber(text, 'point');
    const comma = isBare ? text : readNumber(text, 'comma');
    if (point !== undefined) this.#numbers.point.add(point);
    if (comma !== undefined) this.#numbers.comma.add(comma);
    if (point === undefined && comma === undefined) return false;
    if (this.#isPlain && !BARE_NUMBER.test(text))
      this.#hasExponent = this.#isPlain = SCIENTIFIC.test(text);
    if (point === undefined && ADDRESS.test(text)) {
      this.#hasAddress = true;
      return true;
    }
    if (point === undefined || comma === undefined) this.marks.add(point ? 'point' : 'comma');
    else if (point !== comma) this.doubtfulMark ??= text.includes(',') ? ',' : '.';
    this.#codes.add(text, point ?? comma ?? text, line);
    return true;
  }

  #takeDate(text: string, line: number): boolean {
    if (this.#dates.addPlain(text)) return true;
    if (text.length < 8 || /^-?\d*\.?\d*$/.test(text)) return false;
    const [dmy, mdy] = [readDate(text, 'dmy'), readDate(text, 'mdy', this.statedOrder === 'mdy')];
    const iso = dmy ?? mdy;
    if (iso === undefined) return false;
    this.#isPlain = false;
    if (!dmy || !mdy) this.orders.add(dmy ? 'dmy' : 'mdy');
    else this.orders.hasDoubts ||= dmy !== mdy;
    this.#dates.add(text, iso, line);
    return true;
  }

  get example(): string | undefined {
    return Object.values(this.#firsts)[0]?.text;
  }

  get isText(): boolean {
    return this.#counts.text > 0;
  }

  get isSurelyText(): boolean {
    return this.#counts.text > ENOUGH_TEXT;
  }

  get #valueKinds() {
    return (['boolean', 'number', 'date'] as const).filter((kind) => this.#counts[kind] > 0);
  }

  /** While these hold, it does not matter how often a familiar value occurs, or where. */
  get #premises(): string {
    const { marks, doubtfulMark } = this;
    return [this.#valueKinds, marks.isSplit, doubtfulMark === ',', this.#codes.padding].join();
  }

  /** Whether values that were passed over have turned out to matter. */
  get needsRecount(): boolean {
    return this.#assumed !== undefined && this.#assumed !== this.#premises;
  }

  /** A pattern for the values that a `Skim` may pass over, once text cannot outnumber them. */
  familiar(): string | undefined {
    const [kind, other] = this.#valueKinds;
    if (!kind || other || this.marks.isSplit || this.#counts[kind] <= ENOUGH_TEXT) return undefined;
    this.#assumed ??= this.#premises;
    if (kind === 'boolean') return '(?:true|false|True|False|TRUE|FALSE)';
    if (kind === 'date') return this.#dates.familiar();
    const forms = this.#codes.familiar();
    const hasPoint = this.marks.winner === 'point';
    return forms && this.#numbers.point.familiar(hasPoint ? forms : { isSigned: forms.isSigned });
  }

  /** Whether the type holds every value exactly, and DuckDB reads each as it is spelled. */
  isPlainAs(type: DataType, { decimal }: Spelling): boolean {
    if (type.kind === 'string') return true;
    const [kind, other] = this.#valueKinds;
    if (!this.#isPlain || this.isText || !kind || other || !isPrimitive(type)) return false;
    if (kind === 'boolean') return type.kind === kind;
    if (kind === 'date') {
      const inferred = this.#dates.type();
      return 'kind' in inferred && typeName(inferred) === typeName(type);
    }
    const numbers = this.#numbers.point;
    if (type.kind === 'long' && numbers.isLong) return true;
    if (!isNumeric(type) || decimal !== 'point') return false;
    if (this.#hasExponent && type.kind !== 'double') return false;
    const exact = exactNumber(type);
    return numbers.extremes.every((number) => exact(number) === number);
  }

  field({ decimal = 'point' }: Spelling, doubts: ColumnTextReason[]): Field {
    return namedField(this.name, typeOrText(this.#type(decimal, doubts), [this.name], doubts));
  }

  #type(decimal: DecimalMark, doubts: ColumnTextReason[]): Inferred {
    const [[kind] = [], [odd] = []] = Object.entries(this.#counts)
      .filter(([, times]) => times > 0)
      .sort((a, b) => b[1] - a[1]);
    if (kind === undefined) return { kind: 'void' };
    const example = odd === undefined ? undefined : this.#firsts[odd];
    if (example && kind !== 'text') {
      const reason = `line ${example.line} has ${shown(example.text)} among its ${kind}s`;
      doubts.push({ path: [this.name], reason });
    }
    const text = this.#firsts.text;
    if (kind === 'text' && text && WITH_UNIT.test(text.text))
      doubts.push({
        path: [this.name],
        reason: `line ${text.line} has a unit in ${shown(text.text)}`,
      });
    if (example || kind === 'text') return { kind: 'string' };
    if (kind === 'boolean') return { kind };
    if (kind === 'date') return this.#dates.type();
    if (this.#hasAddress && this.marks.winner !== 'comma')
      return { reason: 'it holds IP addresses', isCertain: true };
    return this.#codes.objection ?? this.#numbers[decimal].type();
  }
}

function agreed<Choice>(choices: (Choice | undefined)[]): Choice | undefined {
  const [only, ...others] = new Set(choices.filter((choice) => choice !== undefined));
  return others.length === 0 ? only : undefined;
}

/** Picks a column's decimal mark and date order: by option, its own values, then other columns. */
export function speller(
  all: CsvColumn[],
  delimiter: string,
  options: ReadOptions,
): (column: CsvColumn) => Spelling {
  const evidence = all.filter(({ isText }) => !isText);
  const elsewhere = agreed(evidence.map(({ marks }) => marks.winner));
  const orderElsewhere = agreed(evidence.map(({ orders }) => orders.winner));
  return ({ doubtfulMark, marks, orders }) => {
    const usual = doubtfulMark === '.' && delimiter !== ';' ? 'point' : undefined;
    // Between commas, "1,5" in another column may be a list, so it only raises a doubt.
    const isContested = usual && delimiter === ',' && elsewhere === 'comma';
    const inferred = isContested ? undefined : (elsewhere ?? usual);
    return {
      isCsv: true,
      decimal: options.decimal ?? marks.winner ?? (doubtfulMark ? inferred : 'point'),
      isOrderStated: options.dateOrder !== undefined,
      dateOrder: options.dateOrder ?? orders.winner ?? orderElsewhere,
    };
  };
}

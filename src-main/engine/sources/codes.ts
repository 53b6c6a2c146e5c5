import { shown } from './mismatch';
import type { TextReason } from './reader';
import { anyOf } from './skim';

interface Seen {
  text: string;
  line: number;
}

/** Narrows a pattern for numbers in plain form. */
export interface NumberForms {
  isSigned: boolean;
  /** A lookahead that goes after the point. Without one, only whole numbers match. */
  beforeDecimals?: string;
}

const LEADING_ZERO = /^[+-]?0\d/;
const PHONE = /^\+\d[\d ]{6,}$/;
/** Matches a code such as 12E3. Programs write exponents with a point or sign: 1.0E5, 1e+05. */
const BARE_EXPONENT = /^\d+e\d+$/i;
/** A version such as 1.10. The four-digit limit also bounds the size of `#spellings`. */
const VERSION = /^(\d{1,4})\.([1-9]\d*)$/;

/** 1.10 and 1.11 are more likely releases than 0.20 or 9.50 is. */
const LIKELY_VERSION = /^([1-9]\d?)\.[1-4]\d$/;
const QUANTITY_NAME =
  /(^|[^a-z])(price|paid|amount|cost|total|fee|rate|ratio|factor|value)s?($|[^a-z])/;
const CODE_NAME = /(^|[^a-z])(version|ver|release|revision|code|sku|id|section|chapter)$/;

const at = ({ text, line }: Seen) => `line ${line} has ${shown(text)}`;

/** Detects numeric-looking text that is really codes, such as ZIP codes or versions. */
export class CodeDetector {
  #certain: TextReason | undefined;
  #bareExponent: Seen | undefined;
  #plus: Seen | undefined;
  #minusZero: Seen | undefined;
  #versions: [Seen, Seen] | undefined;
  /** By whole part: the value with the fewest decimals, and the longest that ends in a zero. */
  readonly #spellings = new Map<string, { shortest: Seen; padded?: Seen }>();
  /** How many decimals the values have that could be versions. */
  readonly #decimals = new Set<number>();
  #padded: Seen | undefined;
  #oneDecimal: Seen | undefined;
  #major: string | undefined;
  /** Whether all values so far could be releases of one major version. */
  #isSeries = true;
  /** Whether a value such as 1.05 was seen, which cannot be a version. */
  #hasHundredths = false;
  #hasDigits = false;
  #hasFraction = false;
  #hasNegative = false;
  #isScientific = false;

  constructor(private readonly column: string) {}

  /** `plain` is the number that `text` reads as. */
  add(text: string, plain: string, line: number): void {
    if (this.#certain) return;
    if (this.#isSeries) {
      const major = LIKELY_VERSION.exec(text)?.[1];
      this.#isSeries = major !== undefined && major === (this.#major ??= major);
    }
    this.#hasDigits ||= /\d/.test(plain);
    if (LEADING_ZERO.test(text) || PHONE.test(text)) {
      const reason = `${at({ text, line })}, whose ${PHONE.test(text) ? 'plus sign' : 'leading zero'} a number would lose`;
      this.#certain = { reason, isCertain: true };
      return;
    }
    if (text === '-0') this.#minusZero ??= { text, line };
    else if (plain.startsWith('-')) this.#hasNegative = true;
    else if (text.startsWith('+')) this.#plus ??= { text, line };
    if (plain.includes('e') || plain.includes('E')) {
      if (BARE_EXPONENT.test(text)) this.#bareExponent ??= { text, line };
      else this.#isScientific = true;
    } else if (plain.includes('.')) {
      this.#hasFraction = true;
      this.#hasHundredths ||= /\.0\d/.test(plain);
      if (!this.#versions && !this.#hasNegative) this.#compare(text, line);
    }
  }

  /** Prices have a fixed number of decimals, so 1.10 beside 1.1 or 1.9 must be a version. */
  #compare(text: string, line: number): void {
    const whole = VERSION.exec(text)?.[1];
    if (whole === undefined) return;
    this.#decimals.add(text.length - whole.length - 1);
    if (text.endsWith('0')) this.#padded ??= { text, line };
    else if (text.length === whole.length + 2) this.#oneDecimal ??= { text, line };
    const known = this.#spellings.get(whole) ?? { shortest: { text, line } };
    this.#spellings.set(whole, known);
    if (text.length < known.shortest.text.length) known.shortest = { text, line };
    if (text.endsWith('0') && text.length > (known.padded?.text.length ?? 0))
      known.padded = { text, line };
    if (known.padded && known.padded.text.length > known.shortest.text.length)
      this.#versions = [known.padded, known.shortest];
  }

  /** Values can look like versions only if some end in a zero and their lengths differ. */
  get padding(): 'none' | 'even' | 'uneven' {
    return this.#padded ? (this.#decimals.size > 1 ? 'uneven' : 'even') : 'none';
  }

  /** The numbers that would not change the objection, for as long as `padding` stays the same. */
  familiar(): NumberForms | undefined {
    if (this.#certain) return { isSigned: true, beforeDecimals: '' };
    if (this.#isSeries || !this.#hasDigits) return undefined;
    const isSigned = this.#hasNegative;
    if (!this.#hasFraction) return { isSigned };
    const [decimals = 1] = this.#decimals;
    const newPadding = {
      none: String.raw`[1-9]\d*0(?!\d)`,
      even: String.raw`[1-9](?!\d{${decimals - 1}}(?!\d))`,
      uneven: String.raw`[1-9]`,
    }[this.padding];
    const isNew = anyOf(
      !this.#hasNegative && String.raw`${newPadding}(?<!\d{5}\.\d+)`,
      !this.#hasHundredths && String.raw`0\d`,
    );
    return { isSigned, beforeDecimals: `(?!${isNew})` };
  }

  /** A value such as 1.10, if the column looks like codes in which a trailing zero matters. */
  get #paddedCode(): Seen | undefined {
    const padded = this.#padded;
    const words = this.column.replace(/(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase();
    const isUneven = this.#oneDecimal !== undefined && !this.#hasHundredths;
    const isSeries = this.#isSeries && !QUANTITY_NAME.test(words);
    return CODE_NAME.test(words) || isUneven || isSeries ? padded : undefined;
  }

  /** Why the column should stay text. Signs of quantities overrule weak evidence. */
  get objection(): TextReason | undefined {
    if (this.#certain || this.#isScientific) return this.#certain;
    const mayBe = (seen: string, what: string) => ({
      reason: `${seen}, which may be ${what}. Give it a type to read numbers`,
    });
    if (!this.#hasDigits) return mayBe('it holds only words such as NaN', 'names');
    const exponent = this.#bareExponent;
    if (exponent && !(this.#hasFraction && exponent.text.includes('e')))
      return mayBe(at(exponent), 'a code');
    if (this.#hasNegative) return undefined;
    if (this.#versions) return mayBe(this.#versions.map(at).join(' and '), 'versions or codes');
    const padded = this.#paddedCode;
    if (padded) return mayBe(at(padded), 'a version or a code');
    const signed = this.#plus ?? this.#minusZero;
    return signed && !this.#hasFraction ? mayBe(at(signed), 'a code') : undefined;
  }
}

/** A release such as 2024.1.2 reads as a date, and so does a part number such as 10-11-4711. */
export function mayBeCode(text: string, iso: string): boolean {
  if (iso.includes('T') || text.trim() === iso || /[a-z]/i.test(text)) return false;
  return /^\d{4}\.(\d\.|\d\d\.\d$)/.test(text) || !/^(1[89]|2[01]|9999|0001)/.test(iso);
}

export function dateCodeObjection(seen: Seen): TextReason {
  return { reason: `${at(seen)}, which may be a code. Give it a type to read dates` };
}

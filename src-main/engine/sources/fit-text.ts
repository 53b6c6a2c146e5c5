import { withParts, type Hint } from '../../contract/hints';
import { formatScalar, parseScalar } from '../model/scalars';
import { INTEGER_BITS, isInteger, type PrimitiveType } from '../model/schema';
import { TICKS_PER_SECOND } from '../model/temporal';
import { isZoneless } from '../model/time-zone';
import { cannotHold, lacksZone, ValueMismatch, nullHint, shown } from './mismatch';
import type { SourceField } from './names';
import {
  NON_FINITE,
  PLAIN_DATE,
  PLAIN_TIMESTAMP,
  readDate,
  readNumber,
  zoneOf,
  type Spelling,
} from './spellings';

/** From a value's text to one that DuckDB casts exactly; undefined if the type cannot hold it. */
export type Exact = (text: string) => string | undefined;

function canonical(type: PrimitiveType, text: string | undefined): string | undefined {
  const value = text === undefined ? undefined : parseScalar(type, text);
  return value === undefined ? undefined : formatScalar(type, value).replace(/^\+/, '');
}

/** A float may round a fraction. It may not overflow, vanish, or change a whole number. */
function exactFloat(type: PrimitiveType): Exact {
  const round = type.kind === 'float' ? Math.fround : Number;
  return (text) => {
    const value = round(Number(text));
    if (!Number.isFinite(value) || (value === 0 && /^[^e]*[1-9]/i.test(text))) return undefined;
    if (Math.abs(value) < 2 ** 24 || !/^[+-]?\d+$/.test(text)) return text;
    return BigInt(value) === BigInt(text) || canonical(type, text) === text ? text : undefined;
  };
}

/** The `Exact` conversion for a number already in plain form, such as 1234.5. */
export function exactNumber(type: PrimitiveType): Exact {
  if (type.kind === 'float' || type.kind === 'double') return exactFloat(type);
  const [whole, scale] = isInteger(type)
    ? [Math.floor((INTEGER_BITS[type.kind] - 1) * Math.log10(2)), 0]
    : type.kind === 'decimal'
      ? [type.precision - type.scale, type.scale]
      : [0, 0];
  const surelyFits = new RegExp(
    `^-?${whole > 0 ? `\\d{1,${whole}}` : '0'}${scale > 0 ? `(\\.\\d{1,${scale}})?` : ''}$`,
  );
  return (text) => (surelyFits.test(text) ? text : canonical(type, parsableExponent(text)));
}

const parsableExponent = (text: string) => (/e[+-]?\d{4}/i.test(text) ? undefined : text);

function eitherOf(column: string, text: string, readings: (string | undefined)[], hint: Hint) {
  const [one, other] = readings;
  if (one === undefined || other === undefined || one === other) return one ?? other;
  throw new ValueMismatch(`in column ${column}, ${shown(text)} can be ${one} or ${other}`, hint);
}

/** DuckDB refuses a staged number that starts with either, as +5 and 007 do. */
const PLUS_OR_ZEROS = /^\+?0+(?=\d)|^\+/;

function numberFit(type: PrimitiveType, column: string, { decimal }: Spelling): Exact {
  const exact = exactNumber(type);
  const hint = withParts`Name the decimal mark: ${{ option: 'decimal', value: 'point' }} or ${{ option: 'decimal', value: 'comma' }}.`;
  return (text) => {
    const plain = decimal
      ? readNumber(text, decimal)
      : eitherOf(column, text, [readNumber(text, 'point'), readNumber(text, 'comma')], hint);
    if (plain !== undefined) return exact(plain.replace(PLUS_OR_ZEROS, ''));
    return NON_FINITE.test(text) ? canonical(type, text) : undefined;
  };
}

function dateFit(type: PrimitiveType, column: string, spelling: Spelling): Exact {
  const { dateOrder, isOrderStated } = spelling;
  const hint = withParts`Name the order: ${{ option: 'dateOrder', value: 'dmy' }} or ${{ option: 'dateOrder', value: 'mdy' }}.`;
  const isZoned = type.kind === 'timestamp' && type.zoned;
  const isMicros = type.kind === 'timestamp' && type.unit === 'micros';
  return (text) => {
    if (type.kind === 'date' ? PLAIN_DATE.test(text) : isMicros && PLAIN_TIMESTAMP.test(text))
      return text;
    const iso = dateOrder
      ? readDate(text, dateOrder, isOrderStated)
      : eitherOf(column, text, [readDate(text, 'dmy'), readDate(text, 'mdy')], hint);
    // The column has no zone, so storing either the local time or the instant could be wrong.
    if (iso === undefined || (!isZoned && /[1-9]/.test(zoneOf(iso) ?? ''))) return undefined;
    return canonical(type, type.kind === 'date' ? iso.replace(/T[0:.,]+(Z|[+-].*)?$/, '') : iso);
  };
}

function exactFor(type: PrimitiveType, column: string, spelling: Spelling): Exact {
  switch (type.kind) {
    case 'string':
      return (text) => (text.isWellFormed() ? text : undefined);
    case 'date':
    case 'timestamp':
      return dateFit(type, column, spelling);
    case 'boolean':
      return (text) =>
        /^(t|true|y|yes|1)$/i.test(text)
          ? 'true'
          : /^(f|false|n|no|0)$/i.test(text)
            ? 'false'
            : undefined;
    case 'binary':
    case 'fixed':
      // Node ignores trailing invalid characters, so only the canonical encoding is accepted.
      return (text) => (canonical(type, text) === text ? text : undefined);
    case 'time':
    case 'uuid':
      return (text) => canonical(type, text.trim());
    default:
      return numberFit(type, column, spelling);
  }
}

const DATE_HINT =
  'Write it as 2026-03-01 or 2026-03-01T09:30:00Z, no finer than the column, and with an offset only if the column has a zone.';

/** Reads a primitive from text. Throws a `ValueMismatch` unless the field holds it exactly. */
export function textFit(
  field: SourceField,
  type: PrimitiveType,
  column: string,
  spelling: Spelling,
) {
  const exact = exactFor(type, column, spelling);
  const hint = type.kind === 'date' || type.kind === 'timestamp' ? DATE_HINT : undefined;
  const { zone, dateOrder = 'dmy' } = spelling;
  const heedsZone = type.kind === 'timestamp' && type.zoned && (zone ?? field.needsZone);
  return (text: string): string => {
    const fitted = exact(text);
    if (
      heedsZone &&
      fitted !== undefined &&
      isZoneless(readDate(text, dateOrder, true) ?? readDate(text, 'mdy', true) ?? text)
    ) {
      if (!zone) throw lacksZone(column, shown(text));
      const instant = zone.toInstant(
        parseScalar(type, fitted) as bigint,
        TICKS_PER_SECOND[type.unit],
      );
      return formatScalar(type, instant).replace(/^\+/, '');
    }
    if (fitted !== undefined) return fitted;
    throw cannotHold(column, field, shown(text), (spelling.isCsv && nullHint(text)) || hint);
  };
}

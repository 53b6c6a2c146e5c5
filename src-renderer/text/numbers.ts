import { count } from '../../src-main/contract/text';

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

export function compactCount(value: number): string {
  return compact.format(value);
}

export function signed(value: number, format: (value: number) => string = count): string {
  return `${value < 0 ? '−' : '+'}${format(Math.abs(value))}`;
}

/** Never rounds a part up to the whole, or down to nothing. */
export function percent(fraction: number): string {
  if (fraction > 0 && fraction < 0.005) return '<1%';
  if (fraction >= 0.995 && fraction < 1) return `${Math.floor(fraction * 1000) / 10}%`;
  return `${count(Math.round(fraction * 100))}%`;
}

export function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(high, value));
}

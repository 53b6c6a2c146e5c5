import type { TimelinePoint } from '../../../src-main/contract/history';
import type { Column } from '../../../src-main/contract/tables';
import type { Flag } from '../../../src-main/contract/tracing';
import { oneLine } from '../../text/names';
import type { Tone } from '../../ui/types';

export type PlotPoint = Pick<TimelinePoint, 'version' | 'timestamp' | 'operation' | 'category'>;

/** What singles a point out. */
export interface Alarm {
  label: string;
  tone: Tone;
}

/** Where a chart's lines go. `y` takes a share of the height. */
export interface Scales {
  x: (index: number) => number;
  y: (share: number) => number;
  slot: number;
}

export function alarmOf(flags: Flag[]): Alarm | undefined {
  const tone = flags.some(({ kind }) => kind === 'rows-lost') ? 'danger' : 'warning';
  return flags[0] && { label: oneLine(flags[0].label), tone };
}

/** The dotted paths of the columns that can have statistics. */
export function leafNames(columns: Column[]): string[] {
  return columns.flatMap(({ name, type, kind, children = [] }) => {
    if (kind !== 'nested') return [name];
    return type.startsWith('struct') ? leafNames(children).map((leaf) => `${name}.${leaf}`) : [];
  });
}

/** A value's place on an axis. NaN if it has none. */
export function magnitude({ kind }: Column, text: string | null): number {
  if (text === null) return NaN;
  const value = kind === 'number' ? Number(text) : kind === 'temporal' ? Date.parse(text) : NaN;
  return Number.isFinite(value) ? value : NaN;
}

/** A line that holds each share across its slot, and breaks where one is unknown. */
export function stepPath(shares: number[], { x, y, slot }: Scales): string {
  const steps = shares.map((share, index) => {
    if (Number.isNaN(share)) return '';
    const joins = !Number.isNaN(shares[index - 1] ?? NaN);
    return `${joins ? 'L' : 'M'}${x(index) - slot / 2} ${y(share)}h${slot}`;
  });
  return steps.join('');
}

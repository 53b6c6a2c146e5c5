import { formatNames, type FormatName } from '../../../src-main/contract/tables';
import type { Choice, Tone } from '../../ui/types';

/** All that the window knows of a format before it has a table's traits. */
export const formatLooks: Record<FormatName, { title: string; tone: Tone; marker: string }> = {
  delta: { title: 'Delta Lake', tone: 'teal', marker: '_delta_log' },
  iceberg: { title: 'Iceberg', tone: 'violet', marker: 'metadata' },
};

export const [defaultFormat] = formatNames;

export const formatChoices: Choice<FormatName>[] = formatNames.map((value) => ({
  value,
  label: formatLooks[value].title,
}));

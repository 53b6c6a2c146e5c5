import { formatNames, type FormatName } from '../../../src-main/contract/tables';
import type { Tone } from '../../ui/types';

/** All that the window knows of a format before it has a table's traits. */
export const formatLooks: Record<FormatName, { label: string; tone: Tone; marker: string }> = {
  delta: { label: 'Delta Lake', tone: 'teal', marker: '_delta_log' },
  iceberg: { label: 'Iceberg', tone: 'violet', marker: 'metadata' },
};

/** The format versions that a new table can have, where a format has them, and the usual one. */
export const formatVersions: Partial<Record<FormatName, { all: string[]; usual: string }>> = {
  iceberg: { all: ['1', '2', '3'], usual: '2' },
};

/** The formats whose history gives sizes with delete files in them, unlike the other views. */
export const sizesWithDeleteFiles: FormatName[] = ['iceberg'];

export const [defaultFormat] = formatNames;

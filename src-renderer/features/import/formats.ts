import type { FormatName } from '../../../src-main/contract/tables';
import type { Choice } from '../../ui/types';

export const formatChoices: Choice<FormatName>[] = [
  { value: 'delta', label: 'Delta Lake' },
  { value: 'iceberg', label: 'Iceberg' },
];

import { bytes, count } from '../../../src-main/contract/text';

export const measures = [
  { label: 'Rows', key: 'rows', format: count },
  { label: 'Files', key: 'files', format: count },
  { label: 'Size', key: 'bytes', format: bytes },
] as const;

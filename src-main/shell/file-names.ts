import type { ExportRequest } from '../contract/methods';
import type { TableAddress } from '../contract/tables';

/** Table names are anybody's text, so only letters, digits and a few marks reach a file name. */
function fileName(address: TableAddress, detail: string | undefined, extension: string): string {
  const table = address.table.split(/[\\/]/).findLast(Boolean) ?? 'table';
  const stem = (detail ? `${table}-${detail}` : table).replace(/[^\p{L}\p{N}_-]+/gu, '-');
  return `${Array.from(stem).slice(0, 60).join('')}.${extension}`;
}

export function exportFileName({ address, at, format }: ExportRequest): string {
  return fileName(address, at, format);
}

export function planFileName(address: TableAddress): string {
  return fileName(address, 'plan', 'json');
}

import type { ExportRequest } from '../contract/methods';
import type { TableAddress } from '../contract/tables';

/** Table names are anybody's text, so only letters, digits and a few marks reach a file name. */
function fileName(stem: string, extension: string): string {
  const plain = stem.replace(/[^\p{L}\p{N}_-]+/gu, '-');
  return `${Array.from(plain).slice(0, 60).join('')}.${extension}`;
}

function stemOf(address: TableAddress, detail: string | undefined): string {
  const table = address.table.split(/[\\/]/).findLast(Boolean) ?? 'table';
  return detail ? `${table}-${detail}` : table;
}

export function exportFileName({ address, at, format }: ExportRequest): string {
  return fileName(stemOf(address, at), format);
}

export function planFileName(address: TableAddress): string {
  return fileName(stemOf(address, 'plan'), 'json');
}

export function textFileName(suggested: string): string {
  const dot = suggested.lastIndexOf('.');
  return fileName(suggested.slice(0, dot), suggested.slice(dot + 1));
}

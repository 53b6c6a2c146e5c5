import { createHash } from 'node:crypto';

const MARK = /\.moved-[\da-f]{8}(?=\.\w+$)/;

/** The name of a file's rewritten twin. It depends only on the file and on where the table now lies. */
export function afterRelocation(path: string, tableFolder: string): string {
  const mark = createHash('sha256').update(`${tableFolder}\0${path}`).digest('hex').slice(0, 8);
  const [, stem = path, extension = '.bin'] = /^(.*?)(\.\w+)?$/s.exec(path.replace(MARK, '')) ?? [];
  return `${stem}.moved-${mark}${extension}`;
}

/** The file that a twin was first made from; undefined for any other file. */
export function beforeRelocation(path: string): string | undefined {
  return MARK.test(path) ? path.replace(MARK, '') : undefined;
}

import type { FileInfo } from '../../contract/files';
import { bytes, count, partitionLabel } from '../../contract/text';
import { right, type Heading } from './grid';
import { dim, type Span } from './lines';

export const fileHeadings: Heading[] = [right('Rows'), right('Size'), 'Path'];

export function fileRow(file: FileInfo): Span[] {
  const deletes = new Set(file.deletes.map(({ kind }) => kind.toLowerCase()));
  return [
    count(file.rows),
    bytes(file.bytes),
    file.path,
    dim(partitionLabel(file.partition)),
    dim([...deletes].join(', ')),
  ];
}

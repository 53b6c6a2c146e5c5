import type { Ref } from '../../contract/tables';
import { grid } from './grid';
import { dim, type Line } from './lines';

export function refLines(refs: Ref[]): Line[] {
  return grid(
    refs.map(({ kind, name, version, isDefault }) => [
      dim(kind),
      name,
      version,
      dim(isDefault ? 'default' : ''),
    ]),
  );
}

import type { RepairedState } from '../../model/doctor';
import { compareScalars } from '../../model/scalars';
import { pathName, type Scalar } from '../../model/schema';
import { groupBy } from '../../util/collections';
import { pause } from '../../util/pause';
import type { Task } from '../../util/task';
import type { FileFault } from './file-faults';
import type { LooseBound } from './statistics-check';

function isBeyond({ side }: LooseBound, one: Scalar, other: Scalar): boolean {
  return compareScalars(one, other) * (side === 'max' ? 1 : -1) > 0;
}

/** Marks as harmful the loose bounds that an engine would give as the table's MIN or MAX. */
export async function weighLooseBounds(
  state: RepairedState,
  faults: FileFault[],
  task: Task,
): Promise<void> {
  const found = faults.flatMap(({ location, statistics = [] }) =>
    statistics.flatMap((wrong) => (wrong.loose ? [{ ...wrong.loose, location, wrong }] : [])),
  );
  const columns = groupBy(found, ({ path, side }) => side + pathName(path)).map((bounds) => ({
    bounds,
    observed: new Map(bounds.map(({ location, observed }) => [location, observed])),
    outermost: undefined as Scalar | undefined,
  }));
  if (columns.length === 0) return;
  for await (const batch of state.files(task)) {
    for (const file of batch) {
      await pause(task);
      for (const column of columns) {
        const {
          bounds: [first],
          observed,
          outermost,
        } = column;
        const value =
          first && (observed.get(file.location) ?? file.statistics(first.path)[first.side]);
        if (
          first &&
          value !== undefined &&
          (outermost === undefined || isBeyond(first, value, outermost))
        )
          column.outermost = value;
      }
    }
  }
  for (const { bounds, outermost } of columns)
    for (const bound of bounds)
      if (bound.path.length === 1 && isBeyond(bound, bound.recorded, outermost ?? bound.observed))
        bound.wrong.harm = 'wrong-answer';
}

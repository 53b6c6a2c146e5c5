import type { Task } from '../../util/task';
import { toAdd, type Add } from './actions';
import { around, FILE_NAME, IS_ADD, namedIn, PATH, SIZE } from './add-columns';
import type { CheckpointAdds } from './checkpoint-adds';
import { oneAhead } from './checkpoint-source';

const SLICE_ROWS = 16_384;

/** Divides the checkpoint into similar ranges, by splitting large parts and joining small ones. */
function slicesOf({ spans }: CheckpointAdds): [first: number, last: number][] {
  const slices: [number, number][] = [];
  let joined = Infinity;
  for (const [first, last] of spans) {
    const rows = last - first + 1;
    const previous = slices.at(-1);
    if (previous && joined + rows <= SLICE_ROWS) {
      previous[1] = last;
      joined += rows;
      continue;
    }
    joined = rows;
    for (let start = first; start <= last; start += SLICE_ROWS)
      slices.push([start, Math.min(last, start + SLICE_ROWS - 1)]);
  }
  return slices;
}

/**
 * The path, size and deletion vector of each file that has none of these names. One JSON text for
 * a whole slice crosses from DuckDB several times faster than its values would.
 */
export async function* bareAdds(
  stored: CheckpointAdds,
  except: Set<string>,
  task: Task,
): AsyncGenerator<Add[]> {
  const { source, columns } = stored;
  const read = ([first, last]: [number, number]) =>
    source.query(task, async (session, from) => {
      const [[json] = []] = await session.rows(`
        SELECT '[' || string_agg(json_array(${PATH}, ${SIZE}, ${columns.member('deletionVector')}), ',') || ']'
        FROM ${from} WHERE ${around(first, last)} AND ${IS_ADD} AND NOT ${await namedIn(session, except)}`);
      // A size that this would round is refused by `toAdd`.
      const rows = (typeof json === 'string' ? JSON.parse(json) : []) as [string, number, null][];
      return rows.map(([path, size, deletionVector]) => toAdd({ path, size, deletionVector }));
    });
  async function* slices() {
    for (const slice of slicesOf(stored)) yield await read(slice);
  }
  yield* oneAhead(slices());
}

/** The names of the files on which two checkpoints differ. Undefined if one is undecodable. */
export function namesThatDiffer(
  left: CheckpointAdds,
  right: CheckpointAdds,
  task: Task,
): Promise<Set<string> | undefined> {
  return left.source.query(task, async (session, leftRows) => {
    const rightRows = await right.source.relation(session);
    const identities = ({ columns }: CheckpointAdds, from: string) => {
      const vector = ['storageType', 'pathOrInlineDv', 'offset'].map((part) =>
        columns.member('deletionVector', part),
      );
      return `SELECT md5_number(json_array(${[PATH, ...vector].join(', ')})) AS identity, ${FILE_NAME} AS name
        FROM ${from} WHERE ${IS_ADD}`;
    };
    const sides = [identities(left, leftRows), identities(right, rightRows)];
    const names = new Set<string>();
    for (const [ours, theirs] of [sides, sides.toReversed()]) {
      const { batches } = await session.stream(
        `SELECT name FROM (${ours}) ANTI JOIN (SELECT identity FROM (${theirs})) USING (identity)`,
      );
      for await (const rows of batches) {
        for (const [name] of rows) {
          if (typeof name !== 'string') return undefined;
          names.add(name);
        }
      }
    }
    return names;
  });
}

import { isInstant } from '../../expression/casts/cast';
import type { Snapshot } from '../../model/snapshot';
import type { Task } from '../../util/task';

/** A partition column in which some instants were logged without their time zone. */
export interface ZonelessColumn {
  name: string;
  /** Whether others state theirs, so that one partition may go by two spellings. */
  isMixed: boolean;
}

export async function zonelessColumns(snapshot: Snapshot, task: Task): Promise<ZonelessColumn[]> {
  const fields = snapshot.schema.filter(
    ({ name, type }) => isInstant(type) && snapshot.partitioning.includes(name),
  );
  if (fields.length === 0) return [];
  const [zoneless, zoned] = [new Set<string>(), new Set<string>()];
  for await (const batch of snapshot.files(task)) {
    for (const file of batch) {
      const own = file.zonelessValues?.().map(({ field }) => field.name);
      if (!own) return [];
      for (const field of fields) {
        if (own.includes(field.name)) zoneless.add(field.name);
        else if (file.constant(field) !== null) zoned.add(field.name);
      }
    }
  }
  return [...zoneless].map((name) => ({ name, isMixed: zoned.has(name) }));
}

import { bytes } from '../../contract/text';
import type { ByteRange, Entry, Storage } from '../storage/storage';
import { mapBounded } from '../util/concurrency';
import type { Task } from '../util/task';

const LARGE_BYTES = 32 * 2 ** 20;

/** Paths on this machine for the files. Before a large download starts, it says how large. */
export async function localCopies(
  storage: Storage,
  files: { location: string; entry: Entry }[],
  { signal, report }: Task,
  ranges?: ByteRange[],
): Promise<string[]> {
  const total =
    ranges?.reduce((sum, { length }) => sum + length, 0) ??
    (await storage.downloadSize?.(files)) ??
    0;
  const label = `Downloading ${bytes(total)}`;
  if (total >= LARGE_BYTES) report({ label, fraction: 0, isNotice: true });
  let done = 0;
  const onBytes = (count: number) =>
    report({ label, fraction: Math.min(1, (done += count) / total) });
  return mapBounded(files, ({ location, entry }) =>
    storage.localPath(location, { entry, ranges, signal, onBytes }),
  );
}

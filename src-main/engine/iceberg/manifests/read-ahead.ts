import { pause } from '../../util/pause';
import type { Task } from '../../util/task';
import { liveFileCount, type ManifestFile } from './layout';

/** A caller may want only the first files, so reading ahead starts small. */
const READ_AHEAD = { step: 4, manifests: 32, bytes: 8 * 2 ** 20 };
const MANIFESTS_PER_REPORT = 16;

/** What `read` gives for each manifest that has live files, in order, with a few read ahead. */
export async function* readInTurn<T>(
  manifests: ManifestFile[],
  task: Task,
  read: (manifest: ManifestFile) => Promise<T>,
): AsyncGenerator<T> {
  const wanted = manifests.filter((manifest) => liveFileCount(manifest) !== 0);
  const ahead: Promise<T>[] = [];
  let bytesAhead = 0;
  for (const [index, { manifest_length: length }] of wanted.entries()) {
    await pause(task);
    if (index > 0 && index % MANIFESTS_PER_REPORT === 0)
      task.report({ label: 'Reading manifests', fraction: index / wanted.length });
    const most = Math.min((index + 1) * READ_AHEAD.step, READ_AHEAD.manifests);
    for (const next of wanted.slice(index + ahead.length, index + most)) {
      if (ahead.length > 0 && bytesAhead + next.manifest_length > READ_AHEAD.bytes) break;
      const reading = read(next);
      // Its failure counts when its turn comes, and the caller may stop before then.
      reading.catch(() => undefined);
      ahead.push(reading);
      bytesAhead += next.manifest_length;
    }
    yield await (ahead.shift() as Promise<T>);
    bytesAhead -= length;
  }
}

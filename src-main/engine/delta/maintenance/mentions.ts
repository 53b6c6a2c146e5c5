import { hasCode } from '../../../contract/errors';
import { mapBounded } from '../../util/concurrency';
import type { Task } from '../../util/task';
import { Checkpoint } from '../log/checkpoint';
import type { DeltaLog } from '../log/log';
import { resolvePath } from '../log/paths';

/** Where a catalog's commits wait until they are published. */
const STAGED = /^_(?:staged_)?commits$/;
/** A data file's path, or a vector's if that is stored as a path. */
const PATH = /"(?:path|pathOrInlineDv)"\s*:\s*"((?:[^"\\]|\\.)*)"/g;

function unlessBroken(error: unknown): undefined {
  if (!(error instanceof SyntaxError) && !hasCode(error, 'broken-table')) throw error;
}

/** Every location that can be picked out of a log, whatever its protocol or its damage. */
export async function mentionedFiles(log: DeltaLog, task: Task): Promise<Set<string>> {
  const { context, folder, root } = log;
  const found = new Set<string>();
  const children = await context.storage.list(folder);
  for (const { location } of children.filter(({ name }) => STAGED.test(name)))
    children.push(...(await context.storage.list(location)));
  await mapBounded(
    children.filter(({ name, kind }) => kind === 'file' && name.endsWith('.json')),
    async ({ location }) => {
      task.signal.throwIfAborted();
      const text = new TextDecoder().decode(await context.storage.read(location));
      for (const [, path = ''] of text.matchAll(PATH)) {
        try {
          found.add(resolvePath(root, JSON.parse(`"${path}"`) as string));
        } catch (error) {
          unlessBroken(error);
        }
      }
    },
  );
  const gather = async (checkpoint: Checkpoint) => {
    for await (const batch of checkpoint.adds(task)) {
      for (const { path, deletionVector: vector } of batch) {
        found.add(resolvePath(root, path));
        if (vector?.storageType === 'p') found.add(resolvePath(root, vector.pathOrInlineDv));
      }
    }
  };
  for (const files of (await log.list()).checkpoints)
    await Checkpoint.load(log, files, task).then(gather).catch(unlessBroken);
  return found;
}

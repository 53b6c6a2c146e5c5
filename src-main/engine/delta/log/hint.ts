import { hasCode } from '../../../contract/errors';
import { member, parseJson, type Json } from '../../codecs/json';
import { join } from '../../storage/locations';
import type { Storage } from '../../storage/storage';
import { PastLimit, requireWithin } from '../../util/limits';

/** What `_last_checkpoint` says. It is only a hint, so one that is missing or torn says nothing. */
export interface LastCheckpointHint {
  version?: number;
  /** How many data files that version's checkpoint lists. */
  files?: number;
}

/** A log file of one JSON value that readers can do without. Undefined if it is of no use. */
export async function readOptionalJson(
  storage: Storage,
  location: string,
): Promise<Json | undefined> {
  try {
    const bytes = await storage.read(location);
    requireWithin('lineLength', bytes.length);
    return parseJson(new TextDecoder().decode(bytes));
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof PastLimit || hasCode(error, 'not-found'))
      return undefined;
    throw error;
  }
}

export async function readHint(storage: Storage, logFolder: string): Promise<LastCheckpointHint> {
  const json = await readOptionalJson(storage, join(logFolder, '_last_checkpoint'));
  const [version, files] = [member(json, 'version'), member(json, 'numOfAddFiles')];
  if (!Number.isSafeInteger(version)) return {};
  return { version: version as number, ...(typeof files === 'number' && { files }) };
}

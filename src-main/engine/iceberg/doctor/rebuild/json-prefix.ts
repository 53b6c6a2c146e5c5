import { constants, gunzipSync } from 'node:zlib';
import { isJsonObject, parseVerbatim, type JsonObject } from '../../../codecs/json';
import { isOutputTooLong, LIMITS, PastLimit } from '../../../util/limits';
import { orUndefined } from '../../../util/or-undefined';

/** As much text as a metadata file holds, though it is cut short. Throws `PastLimit`. */
export function survivingText(bytes: Uint8Array): string {
  const gzipped = bytes[0] === 0x1f && bytes[1] === 0x8b;
  const options = { finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength: LIMITS.unpackedBytes };
  try {
    return new TextDecoder().decode(gzipped ? gunzipSync(bytes, options) : bytes);
  } catch (error) {
    throw isOutputTooLong(error) ? new PastLimit('unpackedBytes') : error;
  }
}

/** The offset of the last comma between two members of the outermost object. */
function lastBoundary(text: string): number {
  let [depth, boundary, quoted] = [0, -1, false];
  for (let index = 0; index < text.length; index++) {
    const character = text.charAt(index);
    if (quoted && character === '\\') index++;
    else if (character === '"') quoted = !quoted;
    else if (quoted) continue;
    else if ('{['.includes(character)) depth++;
    else if ('}]'.includes(character)) depth--;
    else if (character === ',' && depth === 1) boundary = index;
  }
  return boundary;
}

/** Null unless the file is a whole JSON object. */
export function wholeObject(bytes: Uint8Array): JsonObject | null {
  const json = orUndefined(() => parseVerbatim(survivingText(bytes)));
  return isJsonObject(json) ? json : null;
}

/** The members of a metadata file that were written whole before it was cut. */
export function survivingMembers(bytes: Uint8Array): JsonObject {
  try {
    const text = survivingText(bytes);
    const members = parseVerbatim(`${text.slice(0, Math.max(0, lastBoundary(text)))}}`);
    return isJsonObject(members) ? members : {};
  } catch {
    return {};
  }
}

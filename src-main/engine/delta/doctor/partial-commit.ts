import { isJsonObject, member, parseJson, type JsonObject } from '../../codecs/json';
import { rethrowPastLimit } from '../../util/limits';
import { orUndefined } from '../../util/or-undefined';
import { collectAction, noActions, type Actions } from '../log/actions';

/** What is left of a damaged commit. */
export interface PartialCommit {
  actions: Actions;
  /** The valid actions that survive, other than `commitInfo`, `add` and `remove`. */
  others: JsonObject[];
  /** A file action that was cut. `path` may be only the start of its path. */
  torn?: { kind: string; path: string; isWhole: boolean };
}

const TORN_FILE_ACTION = /^\{"(add|remove)":\s*\{"path":\s*"([^"\\]*)(")?/;

/** The whole members of a `commitInfo` that was cut. Half of its parameters would mislead. */
function tornInfo(line: string): JsonObject | undefined {
  if (!line.startsWith('{"commitInfo"')) return undefined;
  const metrics = line.indexOf('"operationMetrics"');
  let [depth, closed] = [0, ''];
  for (const { 0: token, index } of line.matchAll(/"(?:[^"\\]|\\.)*"?|[{}[\],]/g)) {
    if (token === '{' || token === '[') depth++;
    else if (token === '}' || token === ']') depth--;
    const isInMetrics = depth === 3 && metrics >= 0 && index > metrics;
    if (token === ',' && (depth === 2 || isInMetrics))
      closed = line.slice(0, index) + '}'.repeat(depth);
  }
  const info = orUndefined(() => member(parseJson(closed), 'commitInfo'));
  return isJsonObject(info) ? info : undefined;
}

export function partialCommitOf(bytes: Uint8Array | null): PartialCommit {
  const partial: PartialCommit = { actions: noActions(), others: [] };
  for (const line of new TextDecoder().decode(bytes ?? undefined).split('\n')) {
    try {
      const action = parseJson(line);
      if (!isJsonObject(action)) continue;
      for (const [kind, body = null] of Object.entries(action)) {
        if (body === null) continue;
        collectAction(partial.actions, kind, body);
        if (!['add', 'remove', 'commitInfo'].includes(kind)) partial.others.push({ [kind]: body });
      }
    } catch (error) {
      rethrowPastLimit(error, 'damaged commit');
      partial.actions.commitInfo ??= tornInfo(line);
      const [, kind, path = '', end] = TORN_FILE_ACTION.exec(line) ?? [];
      if (kind) partial.torn = { kind, path, isWhole: end !== undefined };
    }
  }
  return partial;
}

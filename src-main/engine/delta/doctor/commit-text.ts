import { PRODUCT_VERSION } from '../../../contract/product';
import type { EngineContext } from '../../model/context';
import { isJsonObject, parseJson, stringifyJson, type JsonObject } from '../../model/json';
import { rethrowPastLimit } from '../../model/limits';
import type { Definition } from '../definition';
import { collectAction, noActions, type Actions } from '../log/actions';

/** What is left of a damaged commit. */
export interface Remnant {
  actions: Actions;
  /** Its whole and valid actions, but for the commitInfo and the files that it adds and removes. */
  others: JsonObject[];
}

export function remnantOf(bytes: Uint8Array | null): Remnant {
  const remnant: Remnant = { actions: noActions(), others: [] };
  for (const line of new TextDecoder().decode(bytes ?? undefined).split('\n')) {
    try {
      const action = parseJson(line);
      if (!isJsonObject(action)) continue;
      for (const [kind, body = null] of Object.entries(action)) {
        if (body === null) continue;
        collectAction(remnant.actions, kind, body);
        if (!['add', 'remove', 'commitInfo'].includes(kind)) remnant.others.push({ [kind]: body });
      }
    } catch (error) {
      // Anything else is the damage.
      rethrowPastLimit(error, 'damaged commit');
    }
  }
  return remnant;
}

export interface RepairCommit {
  operation: 'REPAIR' | 'FSCK';
  parameters: Record<string, string>;
  definition: Definition;
  /** Used if the table records commit times in its commits. */
  inCommitTimestamp: number;
  actions: object[];
}

/** Unlike an ordinary commit, a repair's is settled to the byte before it is journalled. */
export function commitText(context: EngineContext, commit: RepairCommit): string {
  const { operation, parameters, definition, inCommitTimestamp, actions } = commit;
  const commitInfo = {
    inCommitTimestamp: definition.uses('inCommitTimestamp') ? inCommitTimestamp : undefined,
    timestamp: Math.floor(context.now()),
    operation,
    operationParameters: parameters,
    isolationLevel: 'Serializable',
    isBlindAppend: false,
    tags: definition.uses('rowTracking') ? { 'delta.rowTracking.preserved': 'true' } : undefined,
    engineInfo: `Lakewright/${PRODUCT_VERSION}`,
    txnId: context.newId(),
  };
  return [{ commitInfo }, ...actions].map((action) => `${stringifyJson(action)}\n`).join('');
}

export function recordedTime(actions: Actions | undefined): number | undefined {
  const time = actions?.commitInfo?.inCommitTimestamp;
  return typeof time === 'number' ? time : undefined;
}

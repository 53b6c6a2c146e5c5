import type { Input } from '../contract/methods';
import type { RowKey, tracingMethods } from '../contract/tracing';
import type { Snapshot } from '../engine/model/snapshot';
import type { Table } from '../engine/model/table';
import { columnsByIdentity, describeKey, keyColumns, suggestKey } from '../engine/operations/keys';
import { bisect } from '../engine/operations/trace/bisect';
import type { BlameRequest } from '../engine/operations/trace/blame';
import { columnHistory, historyFlags } from '../engine/operations/trace/column-history';
import { lastChanges } from '../engine/operations/trace/last-changes';
import { Trace } from '../engine/operations/trace/trace';
import type { Task } from '../engine/util/task';
import { openVersion, type Engine, type Handlers } from './engine';

type Spanned = Input<'trace.flags'>;

async function openTrace(engine: Engine, input: Spanned, task: Task): Promise<Trace> {
  const { table, snapshot } = await openVersion(engine, input, task);
  return Trace.open(table, snapshot, input, task);
}

async function blame(engine: Engine, input: Spanned & BlameRequest, task: Task) {
  const { table, snapshot } = await openVersion(engine, input, task);
  return engine.blames.page(table, snapshot, input, task);
}

const ownerOf = ({ location }: Table, { tableId }: Snapshot) => ({ id: tableId, location });

async function knownKey({ keys }: Engine, table: Table, snapshot: Snapshot): Promise<RowKey> {
  const remembered = columnsByIdentity(snapshot, await keys.read(ownerOf(table, snapshot)));
  return remembered.length > 0
    ? describeKey(snapshot, remembered, 'remembered')
    : describeKey(snapshot, keyColumns(snapshot, undefined), 'identifier-fields');
}

export const tracingHandlers: Handlers<keyof typeof tracingMethods> = {
  'blame.changes': blame,

  'blame.row': blame,

  'blame.last': async (engine, input, task) =>
    lastChanges(engine.context, await openTrace(engine, input, task), input, task),

  'trace.bisect': async (engine, input, task) =>
    bisect(engine.context, await openTrace(engine, input, task), input.where, task),

  'trace.column': async (engine, input, task) =>
    columnHistory(await openTrace(engine, input, task), input.column, task),

  'trace.flags': async (engine, input, task) =>
    historyFlags(await openTrace(engine, input, task), task),

  async 'key.get'(engine, input, task) {
    const { table, snapshot } = await openVersion(engine, input, task);
    return knownKey(engine, table, snapshot);
  },

  'key.suggest': async (engine, input, task) =>
    suggestKey(engine.context, (await openVersion(engine, input, task)).snapshot, task),

  async 'key.remember'(engine, input, task) {
    const { table, snapshot } = await openVersion(engine, input, task);
    const fields = keyColumns(snapshot, input.columns).flatMap(
      (index) => snapshot.schema[index]?.identity ?? [],
    );
    await engine.keys.write(ownerOf(table, snapshot), fields);
    return knownKey(engine, table, snapshot);
  },
};

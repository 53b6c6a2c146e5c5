import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { createTable } from '../engine/iceberg/tables';
import { deltaTable, idRows, tableAt, tempFolder, testService } from './lake';
import { writeRows } from './write';
import { UNATTENDED } from '../../src-main/engine/util/task';

/** A time that is after every commit so far, and before every later one. */
export async function moment() {
  await setTimeout(15);
  const time = new Date().toISOString();
  await setTimeout(15);
  return time;
}

/** A folder or a catalog of (id, region) tables, with shorthands for the calls on a whole lake. */
export function wholeLake(scope: { path?: string; catalog?: string } = { path: tempFolder() }) {
  const service = testService();
  const plan = (request, more = {}) => service.call('lake.plan', { ...scope, ...more, request });
  const apply = ({ tables }) =>
    service.call('lake.apply', {
      steps: tables
        .filter(({ state }) => state === 'changes')
        .map(({ address, plan, followUps }) => {
          return { address, plan, followUps: followUps.map(({ intent }) => intent) };
        }),
    });
  return {
    ...scope,
    service,
    plan,
    apply,
    timeline: (filter = {}, more = {}) =>
      service.call('lake.timeline', { ...scope, ...more, filter }),
    /** Its first rows are `ids`. Each write replaces the regions that `deleteWhere` names. */
    async table(format: string, name: string, ids = [1], definition = {}) {
      const { path, catalog } = scope;
      const address = catalog ? { table: name, catalog } : { table: join(path, name) };
      const { table, context } = await (format === 'delta'
        ? deltaTable(definition, { path: address.table })
        : createTable({ partitioning: ['region'], ...definition }, address));
      const write = (change) => writeRows(context, table, change, UNATTENDED);
      const load = (loaded: number[], writer = 'ingest') => write({ rows: idRows(loaded), writer });
      if (ids.length > 0) await load(ids);
      return { ...tableAt(address, service), write, load };
    },
  };
}

export const statesOf = ({ tables }) =>
  Object.fromEntries(tables.map(({ name, state }) => [name, state]));

export const outcomesOf = ({ steps }) => steps.map((own) => own.map(({ outcome }) => outcome));

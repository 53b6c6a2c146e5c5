import type { LastChange, LastChanges } from '../../../contract/tracing';
import type { EngineContext } from '../../context';
import { toColumn } from '../../model/columns';
import type { Page } from '../../model/snapshot';
import { encodeRows } from '../../scan/arrow';
import { scanEncoder } from '../../scan/cells';
import type { Task } from '../../util/task';
import { rowTrackingOf } from '../../writer/lineage';
import { distinguishingSql } from '../compare/differing-rows';
import { encodePairs, pairedSql } from '../compare/paired-rows';
import { keyColumns } from '../keys';
import { stepChanges } from './changes';
import { shownField } from './columns';
import { searchFor } from './followed-rows';
import { readPage, type Listing } from './listed-rows';
import { changesById } from './row-ids';
import type { Trace } from './trace';

/** For each row of a page, the last commit that gave a row those values. */
export function lastChanges(
  context: EngineContext,
  trace: Trace,
  request: Listing & Page & { key?: string[] },
  task: Task,
): Promise<LastChanges> {
  const key = keyColumns(trace.head, request.key);
  const fields = trace.columns.map(shownField);
  const listed = fields.slice(0, trace.head.schema.length);
  return context.database.withSession(task, async (session) => {
    const reader = { session, storage: context.storage, trace };
    const lineage = key.length > 0 ? undefined : rowTrackingOf(trace.head);
    const page = await readPage(context, reader, request, request, undefined);
    const followed = { rows: `FROM ${page}`, columns: key.length > 0 ? key : [...listed.keys()] };
    const { candidates, keep } = await searchFor(reader, followed);
    const isWanted = (step: number) => step >= trace.firstChange;
    const { table, stored, lost } = lineage
      ? await changesById(reader, candidates, { keep, lineage }, isWanted)
      : await stepChanges(reader, candidates, { keep }, isWanted);
    const pairing = { width: fields.length, key, byId: !!lineage, isFiltered: false, byStep: true };
    const identity = (side: string) =>
      listed.flatMap(({ type }, index) => distinguishingSql(`${side}.c${index}`, type));
    const theirs = identity('stored');
    const equalities = identity('page').map(
      (value, index) => `${value} IS NOT DISTINCT FROM ${theirs[index]}`,
    );
    const found = await session.rows(`
      SELECT paired.* EXCLUDE (file, pos), place
      FROM (${pairedSql(table, pairing)}) AS paired
        JOIN ${stored.table} AS stored USING (file, pos)
        JOIN ${page} AS page ON ${equalities.join(' AND ')}
      QUALIFY row_number() OVER (PARTITION BY place ORDER BY step DESC) = 1`);
    const rows = await session.rows(`SELECT * EXCLUDE (place, row_id) FROM ${page} ORDER BY place`);

    const columns = fields.map((shown) => ({ shown, compared: true }));
    const { kinds, changedColumns } = encodePairs(found, columns);
    const lastLost = [...lost].reduce((last, step) => Math.max(last, step), -1);
    const changes = rows.map((): LastChange => ({
      commit: null,
      kind: null,
      changed: [],
      isCertain: false,
    }));
    for (const [index, row] of found.entries()) {
      const step = Number(row.at(-2));
      changes[Number(row.at(-1))] = {
        commit: trace.step(step).commit,
        kind: kinds[index] === 'changed' ? 'changed' : 'added',
        changed: (changedColumns[index] ?? []).flatMap((column) => fields[column]?.name ?? []),
        isCertain: step > lastLost,
      };
    }
    return {
      ...trace.describe(lost),
      key: key.flatMap((index) => fields[index]?.name ?? []),
      rows: encodeRows(listed.map(toColumn), rows.map(scanEncoder(listed))),
      changes,
    };
  });
}

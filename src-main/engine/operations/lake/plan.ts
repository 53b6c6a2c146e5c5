import { invalidInput } from '../../../contract/errors';
import type {
  LakePlan,
  LakeRequest,
  LakeScope,
  TableStep,
  TableVerdict,
} from '../../../contract/lake';
import { isChanging, qualifiedName } from '../../../contract/lake-text';
import type { LakeListing, TableEntry } from '../../../contract/tables';
import type { Table } from '../../model/table';
import { formatInstant, requireInstant } from '../../model/temporal';
import type { Task } from '../../util/task';
import { transactionFor } from './apply';
import { periodOf } from './commits';
import { restoreVerdict } from './restore';
import { revertVerdict } from './revert';
import type { Parts } from './runs';
import { eachTable, narrowed, refusalIn, tablesNamed } from './scope';

interface Resolved {
  request: LakeRequest;
  verdictOn: (entry: TableEntry, table: Table, task: Task) => Promise<TableVerdict>;
}

function resolved(parts: Parts, { tables: entries }: LakeListing, asked: LakeRequest): Resolved {
  if (asked.kind === 'restore') {
    const moment = { time: requireInstant(asked.to), again: asked.again === true };
    if (moment.time > parts.tables.context.now()) {
      throw invalidInput(
        `${formatInstant(moment.time)} is in the future.`,
        'Check the time zone. Without one, a time means UTC.',
      );
    }
    return {
      request: { ...asked, to: formatInstant(moment.time) },
      verdictOn: (_, table, task) => restoreVerdict(parts.planner, table, moment, task),
    };
  }
  const { writer, onConflict, timeZone } = asked;
  const period = periodOf(asked);
  const keys = (asked.keys ?? []).map(({ table, column }) => {
    return { owners: tablesNamed(entries, table), column };
  });
  const until = asked.until === undefined ? undefined : formatInstant(period.until);
  return {
    request: { ...asked, since: formatInstant(period.since), until },
    verdictOn(entry, table, task) {
      const key = keys.flatMap(({ owners, column }) => (owners.includes(entry) ? column : []));
      const options = { key: key.length > 0 ? key : undefined, onConflict, timeZone };
      return revertVerdict(
        parts,
        table,
        { name: qualifiedName(entry), writer, period, options },
        task,
      );
    },
  };
}

/** A verdict on every chosen table, with an ordinary plan for each that changes. It writes nothing. */
export async function planLake(
  parts: Parts,
  listing: LakeListing,
  { request: asked, ...scope }: LakeScope & { request: LakeRequest },
  task: Task,
): Promise<LakePlan> {
  const { request, verdictOn } = resolved(parts, listing, asked);
  const { root, tables: entries, problems } = narrowed(listing, scope);
  const stepFor = async (entry: TableEntry, quiet: Task): Promise<TableStep> => {
    try {
      const table = await parts.tables.open(entry.address, quiet);
      return { ...entry, ...(await verdictOn(entry, table, quiet)) };
    } catch (error) {
      return { ...entry, state: 'blocked', error: refusalIn(error), intent: null };
    }
  };
  // A plan may compare rows, and several at once would each take that memory.
  const steps = await eachTable(entries, 'Planning', task, stepFor, 1);
  const addresses = steps.filter(isChanging).map(({ address }) => address);
  const hasTransactions = (await transactionFor(parts.tables, addresses, task)) !== null;
  return { root, request, tables: steps, hasTransactions, problems };
}

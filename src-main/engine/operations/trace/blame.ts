import { invalidInput } from '../../../contract/errors';
import { count } from '../../../contract/text';
import type { BlamePage, CommitStamp } from '../../../contract/tracing';
import type { EngineContext } from '../../context';
import { SharedResults } from '../../duckdb/shared-results';
import { mayRemoveRows } from '../../model/file-history';
import type { Field } from '../../model/schema';
import type { Page, Snapshot } from '../../model/snapshot';
import type { Table } from '../../model/table';
import type { Lineage } from '../../model/writing';
import type { Task } from '../../util/task';
import { rowTrackingOf } from '../../writer/lineage';
import { encodePairs, pairedSql } from '../compare/paired-rows';
import { keyColumns } from '../keys';
import { requireAllowed } from '../requirements';
import { stepChanges, type StepChanges } from './changes';
import { shownField } from './columns';
import { TraceFilter } from './filter';
import { followRows } from './followed-rows';
import { readPage, type Listing } from './listed-rows';
import type { Reader } from './reading';
import { changesById, lifeById } from './row-ids';
import { Trace, type Span } from './trace';

/** The rows that match a predicate, or one row of a listing. */
type Subject = { where: string } | (Listing & { row: number });

export type BlameRequest = Subject & Span & Page & { key?: string[] };

interface Facts extends Pick<BlamePage, 'latest' | 'coverage' | 'total'> {
  fields: Field[];
  commits: CommitStamp[];
}

/** What tells rows apart: a key, or else row ids, or else nothing. */
interface Identity {
  key: number[];
  lineage: Lineage | undefined;
}

async function changesOfMatches(reader: Reader, where: string, { key, lineage }: Identity) {
  const { session, trace } = reader;
  const filter = new TraceFilter(trace, where);
  const candidates = await filter.candidates(trace.files, session.task);
  const isWanted = (step: number) => step >= trace.firstChange;
  if (lineage) return changesById(reader, candidates, { filter, lineage }, isWanted);
  const matching = await stepChanges(reader, candidates, { filter }, isWanted);
  if (key.length === 0 || filter.latest.dependsOnlyOn(key)) return matching;

  // A row may match on one side of a change only, so the other side is sought by its key.
  const found = await session.rows(`SELECT DISTINCT step FROM ${matching.table}`);
  const steps = new Set(found.map(([step]) => Number(step)));
  if (![...steps].some((step) => mayRemoveRows(trace.step(step)))) return matching;
  const rows = `FROM ${matching.stored.table} SEMI JOIN ${matching.table} USING (file, pos)`;
  const paired = await followRows(reader, { rows, columns: key, filter }, (step) =>
    steps.has(step),
  );
  return { ...paired, lost: new Set([...matching.lost, ...paired.lost]) };
}

/** Lists the changes to some rows, commit by commit. */
export class Blames {
  /** Paging through the changes should not find them again. */
  readonly #results: SharedResults<Facts>;

  constructor(private readonly context: EngineContext) {
    this.#results = new SharedResults(context.database);
  }

  page(table: Table, head: Snapshot, request: BlameRequest, task: Task): Promise<BlamePage> {
    requireAllowed(head, 'read-rows');
    const key = keyColumns(head, request.key);
    const lineage = key.length > 0 ? undefined : rowTrackingOf(head);
    const { offset, limit, ...question } = request;
    return this.#results.use(
      JSON.stringify([table.location, head.token, question]),
      task,
      async (session, result) => {
        const trace = await Trace.open(table, head, request, task);
        const reader = { session, storage: this.context.storage, trace };
        const changes = await this.#find(reader, request, { key, lineage });
        const pairing = {
          width: trace.columns.length,
          key,
          byId: !!lineage,
          isFiltered: true,
          byStep: true,
        };
        await session.run(`CREATE TABLE ${result} AS ${pairedSql(changes.table, pairing)}`);
        return {
          ...trace.describe(changes.lost),
          total: await session.count(`FROM ${result}`),
          fields: trace.columns.map(shownField),
          commits: trace.steps.map(({ commit }) => commit),
        };
      },
      async (session, result, { fields, commits, ...facts }) => {
        const rows = await session.rows(
          `FROM ${result} ORDER BY rowid LIMIT ${limit} OFFSET ${offset}`,
        );
        return {
          ...facts,
          key: key.flatMap((index) => fields[index]?.name ?? []),
          droppedColumns: fields.slice(head.schema.length).map(({ name }) => name),
          commits: rows.flatMap((row) => commits[Number(row[1 + 2 * fields.length])] ?? []),
          ...encodePairs(
            rows,
            fields.map((shown) => ({ shown, compared: true })),
          ),
        };
      },
    );
  }

  async #find(reader: Reader, subject: Subject, identity: Identity): Promise<StepChanges> {
    if (!('row' in subject)) return changesOfMatches(reader, subject.where, identity);
    const [{ key, lineage }, { head, firstChange }] = [identity, reader.trace];
    const place = { offset: subject.row, limit: 1 };
    const page = await readPage(this.context, reader, subject, place, lineage);
    if ((await reader.session.count(`FROM ${page}`)) === 0)
      throw invalidInput(`There is no row ${count(subject.row + 1)}.`, 'Load the rows again.');
    if (lineage) return lifeById(reader, page, lineage);
    const columns = key.length > 0 ? key : [...head.schema.keys()];
    return followRows(reader, { rows: `FROM ${page}`, columns }, (step) => step >= firstChange);
  }
}

import type { DisputedRows } from '../../../contract/doctor';
import { brokenTable, notSupported } from '../../../contract/errors';
import { bytes, partitionLabel } from '../../../contract/text';
import type { EngineContext } from '../../context';
import type { Session } from '../../duckdb/session';
import { FILE_COLUMN, ROW_COLUMN, unionAll } from '../../duckdb/sql';
import { fileKey, type DataFile } from '../../model/data-file';
import type { RepairableTable, RepairedState } from '../../model/doctor';
import type { Schema } from '../../model/schema';
import { scan } from '../../scan/scan';
import { inBatch, type Storage } from '../../storage/storage';
import { groupBy, sumOf } from '../../util/collections';
import type { Task } from '../../util/task';
import { briefCells } from '../../writer/brief-rows';
import { namesOf, openChoices, unknownHistory, type Examiner } from './choices';
import { examinerOf, type Search } from './examine';

const MOST_BYTES_UNASKED = 2 ** 30;
const MOST_GROUPS = 6;
const ROWS_A_GROUP = 3;

/** A file, and for each history whether it is live there. */
interface HeldFile {
  file: DataFile;
  isIn: boolean[];
}

/** The table under these histories. A choice that they leave open takes its first history. */
async function stateUnder(
  examiner: Examiner,
  chosen: string[],
  assumed: Set<string>,
): Promise<RepairedState> {
  const { problems, repairedState } = await examiner(chosen);
  const [next] = openChoices(problems, chosen).flatMap(namesOf);
  if (next !== undefined) {
    assumed.add(next);
    return stateUnder(examiner, [...chosen, next], assumed);
  }
  if (repairedState) return repairedState;
  throw brokenTable(
    "The histories' rows cannot be compared: other damage hides the table's files.",
    'If a backup has the damaged files, name its folder.',
  );
}

/** The files that some history lacks, and those that may hold further copies of their rows. */
async function filesInDispute(states: RepairedState[], task: Task): Promise<HeldFile[]> {
  const held = new Map<string, HeldFile>();
  for (const [index, state] of states.entries()) {
    for await (const batch of state.files(task)) {
      for (const file of batch) {
        const entry = held.get(fileKey(file)) ?? { file, isIn: states.map(() => false) };
        entry.isIn[index] = true;
        held.set(fileKey(file), entry);
      }
    }
  }
  const all = [...held.values()];
  const disputed = all.filter(({ isIn }) => isIn.includes(false));
  const layoutOf = ({ file }: HeldFile) => JSON.stringify(file.partition().map(({ name }) => name));
  const partitionOf = ({ file }: HeldFile) => partitionLabel(file.partition());
  const [layouts, partitions] = [disputed.map(layoutOf), disputed.map(partitionOf)].map(
    (keys) => new Set(keys),
  ) as [Set<string>, Set<string>];
  const isElsewhere = (each: HeldFile) =>
    layouts.size === 1 && layouts.has(layoutOf(each)) && !partitions.has(partitionOf(each));
  return disputed.length === 0 ? [] : all.filter((each) => !isElsewhere(each));
}

/** Counts each distinct row in every history, and groups the rows on which they disagree. */
async function groupRows(
  session: Session,
  storage: Storage,
  files: HeldFile[],
  schema: Schema,
  histories: number,
): Promise<Pick<DisputedRows, 'groups' | 'rows'>> {
  const parts: string[] = [];
  for (const alike of groupBy(files, ({ isIn }) => isIn.join())) {
    const own = alike.map(({ file }) => file);
    const { sql, columns } = await scan(session, storage, own, schema);
    const selected = [
      `[${parts.length}, ${FILE_COLUMN}, ${ROW_COLUMN}] AS place`,
      ...(alike[0]?.isIn ?? []).map((isIn, index) => `${Number(isIn)} AS in${index}`),
      ...columns.map((name, index) => `${name} AS c${index}`),
    ];
    parts.push(`SELECT ${selected.join(', ')} FROM (${sql})`);
  }
  const values = schema.map((_, index) => `c${index}`).join(', ');
  const sums = Array.from({ length: histories }, (_, index) => `sum(in${index})`);
  const found = await session.rows(`
    SELECT array_to_string(copies, ','), size, total, ${values} FROM (
      SELECT *, count(*) OVER (PARTITION BY copies) AS size, count(*) OVER () AS total
      FROM (
        SELECT ${values}, [${sums.join(', ')}] AS copies, min(place) AS first
        FROM (${unionAll(parts)}) GROUP BY ${values}
      ) WHERE list_min(copies) < list_max(copies)
      QUALIFY row_number() OVER (PARTITION BY copies ORDER BY first) <= ${ROWS_A_GROUP}
    )
    QUALIFY dense_rank() OVER (ORDER BY size DESC, copies DESC) <= ${MOST_GROUPS}
    ORDER BY size DESC, copies DESC, first`);
  const encode = briefCells(schema);
  return {
    rows: Number(found[0]?.[2] ?? 0),
    groups: groupBy(found, ([copies]) => String(copies)).map((rows) => ({
      copies: String(rows[0]?.[0]).split(',').map(Number),
      rows: Number(rows[0]?.[1]),
      sample: rows.map((row) => encode(row.slice(3))),
    })),
  };
}

/** The rows that tell apart the histories of the open choice which offers `history`. */
export async function disputedRows(
  context: EngineContext,
  repairable: RepairableTable,
  { history, ...search }: Search & { history: string },
  task: Task,
): Promise<DisputedRows> {
  const { choose = [] } = search;
  const { examiner } = await examinerOf(context, repairable, search, task);
  const offered = openChoices((await examiner(choose)).problems, choose).map(namesOf);
  const names = offered.find((each) => each.includes(history));
  if (!names) throw unknownHistory(history, offered.flat());

  const assumed = new Set<string>();
  const states: RepairedState[] = [];
  for (const name of names) states.push(await stateUnder(examiner, [...choose, name], assumed));
  const [schema = []] = states.map((state) => state.schema).sort((a, b) => b.length - a.length);
  const files = await filesInDispute(states, task);
  const size = sumOf(files, ({ file }) => file.size);
  if (size > MOST_BYTES_UNASKED && !search.deep) {
    throw notSupported(`Comparing the histories' rows would read ${bytes(size)}.`, [
      { cli: 'Add --deep', window: 'Tick “Read every row”' },
      ' to read them.',
    ]);
  }
  const { storage, database } = context;
  task.report({ label: 'Comparing the histories', fraction: null });
  const grouped =
    files.length === 0
      ? { rows: 0, groups: [] }
      : await inBatch(storage, () =>
          database.withSession(task, (session) =>
            groupRows(session, storage, files, schema, names.length),
          ),
        );
  const columns = schema.map(({ name }) => name);
  return { histories: names, assumed: [...assumed], columns, ...grouped };
}

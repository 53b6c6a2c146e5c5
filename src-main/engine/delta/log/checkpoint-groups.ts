import type { DuckDBValue } from '@duckdb/node-api';
import { parseJson } from '../../codecs/json';
import { itemsOf } from '../../duckdb/values';
import type { TestedColumn } from '../../model/file-index';
import type { Task } from '../../util/task';
import { toAdd, type Add } from './actions';
import { IS_INVALID, notAt, PATH, PLACE, SIZE, SUMS, toSums } from './add-columns';
import { classifierOf, mayBeReversed, textSql } from './bound-classes';
import { MOST_GROUPS, type CheckpointAdds } from './checkpoint-adds';
import type { FileSums } from './sums';

/** What the files of a group must have in common. */
export interface GroupBy {
  partition: boolean;
  /** The boundaries between file size ranges, ascending. */
  sizeSteps?: number[];
  /** The columns whose statistics are tested. */
  columns?: TestedColumn[];
}

/** Which of a checkpoint's files are grouped. */
export interface GroupedFiles {
  /** The places of files that are left out. */
  except: number[];
  /** If given, only the files in these, each as `CheckpointAdds.partitions` spells it. */
  partitions?: string[];
}

export interface AddGroup {
  /** A synthetic `add` that stands for the group. Only the grouped attributes are meaningful. */
  sample: Add;
  sums: FileSums;
  /** The position of the group's first file in the checkpoint. */
  place: number;
  /** The positions of all of the group's files. Empty unless grouped by `columns`. */
  places: readonly number[];
}

function pointerSql(path: string[]): string {
  return textSql(
    path.map((name) => `/${name.replaceAll('~', '~0').replaceAll('/', '~1')}`).join(''),
  );
}

/** JSON with these members, each given by its path and its JSON text. */
function nested(members: [path: string[], json: string][]): string {
  const own = members.find(([path]) => path.length === 0);
  if (own) return own[1];
  const entries = [...new Set(members.map(([[name]]) => name))].map((name) => {
    const inner = members.filter(([[first]]) => first === name);
    return `${JSON.stringify(name)}:${nested(inner.map(([path, json]) => [path.slice(1), json]))}`;
  });
  return `{${entries.join()}}`;
}

/** `values` is what DuckDB found at each of the paths. */
function statisticsWith(paths: string[][], values: readonly DuckDBValue[]): string {
  return nested(
    paths.flatMap((path, index): [string[], string][] => {
      const json = values[index];
      return typeof json === 'string' ? [[path, json]] : [];
    }),
  );
}

interface StatisticsSql {
  /** The members of the statistics that are read: the row count, then each column's sections. */
  paths: string[][];
  /** Select lists: `texts` reads `recorded`, `values` reads `texts`, and `keys` reads both. */
  texts: string[];
  values: string[];
  keys: string[];
}

function statisticsSql(columns: TestedColumn[]): StatisticsSql | undefined {
  const sql: StatisticsSql = { paths: [], texts: [], values: [], keys: [] };
  const read = (...path: string[]): string => {
    const position = sql.paths.push(path);
    sql.texts.push(`recorded[${position}] AS text_${position}`);
    return `text_${position}`;
  };
  const records = columns.length > 0 ? read('numRecords') : '';
  for (const column of columns) {
    const classifier = classifierOf(column);
    if (!classifier) return undefined;
    const names = column.path.map(({ identity }) => identity);
    const [min, max] = [read('minValues', ...names), read('maxValues', ...names)];
    for (const bound of [min, max]) {
      sql.values.push(`${classifier.value(bound)} AS value_of_${bound}`);
      sql.keys.push(...classifier.keys(bound, `value_of_${bound}`));
    }
    // Data skipping only asks whether a null count is zero or equals the row count.
    const nulls = read('nullCount', ...names);
    sql.keys
      .push(`CASE WHEN ${nulls} = '0' AND ${records} = '0' THEN 'empty' WHEN ${nulls} = '0' THEN 'none'
      WHEN regexp_full_match(${nulls} || '/' || ${records}, '\\d{1,15}/\\d{1,15}')
      THEN CAST(${nulls} = ${records} AS VARCHAR)
      ELSE ${nulls} || '/' || coalesce(${records}, '') END`);
    // Statistics that may contradict themselves stand for no others.
    const isDoubtful = [
      mayBeReversed(column, [min, max], [`value_of_${min}`, `value_of_${max}`]),
      `TRY_CAST(${nulls} AS DOUBLE) > TRY_CAST(${records} AS DOUBLE)`,
    ];
    sql.keys.push(
      `CASE WHEN ${isDoubtful.join(' OR ')} THEN [${min}, ${max}, ${nulls}, ${records}] END`,
    );
  }
  return sql;
}

function groupsSql(
  stored: CheckpointAdds,
  grouping: GroupBy,
  statistics: StatisticsSql,
  from: string,
  condition: string,
): string {
  const { columns: add } = stored;
  const { paths, texts, values, keys } = statistics;
  const [recorded, onlyStruct] =
    paths.length > 0
      ? [
          `try(CAST(json_extract(${add.stats}, [${paths.map(pointerSql).join(', ')}]) AS VARCHAR[]))`,
          `${add.stats} IS NULL AND ${add.member('stats_parsed')} IS NOT NULL`,
        ]
      : ['NULL', 'false'];
  const files = stored.inHalves(
    `${PLACE} AS place, ${PATH} AS path, ${SIZE} AS size, ${add.liveRecords} AS live,
      ${grouping.partition ? add.partition : 'NULL'} AS partition, ${recorded} AS recorded,
      ${IS_INVALID} OR ${onlyStruct} AS irregular`,
    from,
    condition,
  );
  const step = grouping.sizeSteps?.map((least) => `CAST(size >= ${least} AS INTEGER)`).join(' + ');
  return `
    WITH files AS (${files}),
      texts AS (SELECT ${['*', ...texts].join(', ')} FROM files),
      valued AS (SELECT ${['*', ...values].join(', ')} FROM texts)
    SELECT ${SUMS}, bool_or(irregular), min(place), min(size), arg_min(path, place), partition,
      first(recorded), ${grouping.columns ? 'list(place)' : 'NULL'}
    FROM valued GROUP BY ${['partition', ...(step ? [step] : []), ...keys].join(', ')} LIMIT ${MOST_GROUPS}`;
}

/**
 * Has DuckDB group a checkpoint's files by partition, size or statistics, so that the caller can
 * test one sample for each group. Returns undefined if there would be too many groups, or if SQL
 * cannot classify some file. The caller must then read the files one by one.
 */
export async function groupAdds(
  stored: CheckpointAdds,
  grouping: GroupBy,
  { except, partitions }: GroupedFiles,
  task: Task,
): Promise<AddGroup[] | undefined> {
  const statistics = statisticsSql(grouping.columns ?? []);
  if (!statistics) return undefined;
  return stored.source.query(task, async (session, from) => {
    const conditions = [await notAt(session, except)];
    if (partitions) {
      const texts = partitions.map((json) => [json]);
      const wanted = await session.temporaryTable('json VARCHAR', texts);
      conditions.push(`${stored.columns.partition} IN (FROM ${wanted})`);
    }
    const rows = await session.rows(
      groupsSql(stored, grouping, statistics, from, conditions.join(' AND ')),
    );
    if (rows.length === MOST_GROUPS || rows.some((row) => row[4] === true)) return undefined;
    return rows.map((row) => {
      const [place, size, path, partition, recorded, places] = row.slice(5);
      const sample = toAdd({
        path: String(path),
        size: Number(size),
        partitionValues: typeof partition === 'string' ? parseJson(partition) : null,
        stats: statisticsWith(statistics.paths, itemsOf(recorded)),
      });
      return {
        sample,
        sums: toSums(row),
        place: Number(place),
        places: itemsOf(places) as number[],
      };
    });
  });
}

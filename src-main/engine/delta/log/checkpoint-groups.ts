import type { DuckDBValue } from '@duckdb/node-api';
import { itemsOf } from '../../duckdb/values';
import type { Task } from '../../model/context';
import type { TestedColumn } from '../../model/file-index';
import { parseJson } from '../../model/json';
import type { FieldPath } from '../../model/schema';
import { toAdd, type Add } from './actions';
import { IS_ADD, namedIn, PATH, PLACE, SIZE, SUMS, toSums } from './add-columns';
import { classifierOf, textSql } from './bound-classes';
import type { CheckpointAdds } from './checkpoint-adds';
import type { FileSums } from './sums';

/** With more, the groups would cost about what the files do. */
const MOST_GROUPS = 200_000;
const SECTIONS = ['minValues', 'maxValues', 'nullCount'];

/** What the files of a group must have in common. */
export interface Likeness {
  partition: boolean;
  /** Ascending. */
  sizeSteps?: number[];
  /** Those whose statistics are tested. */
  columns?: TestedColumn[];
}

export interface AddGroup {
  /** Like each of its files in all that they have in common, and in nothing else. */
  sample: Add;
  sums: FileSums;
  /** Of its first file. */
  place: number;
  /** Of all its files, if `columns` was given. */
  places: () => Float64Array;
}

function pointerTo(section: string, path: FieldPath): string {
  const escaped = path.map(({ identity }) => identity.replaceAll('~', '~0').replaceAll('/', '~1'));
  return ['', section, ...escaped].join('/');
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

/** Keys over the list `recorded`: the row count, then each column's sections. */
function statisticsKeys(columns: TestedColumn[]): string[] | undefined {
  const keys: string[] = [];
  for (const [index, column] of columns.entries()) {
    const classOf = classifierOf(column);
    if (!classOf) return undefined;
    const [min = '', max = '', nulls = ''] = SECTIONS.map(
      (_, at) => `recorded_${1 + index * SECTIONS.length + at}`,
    );
    const areAlike = `regexp_full_match(${nulls}, '[1-9]\\d{0,14}') AND regexp_full_match(recorded_0, '\\d{1,15}')`;
    keys.push(
      classOf(min),
      classOf(max),
      `CASE WHEN ${nulls} = '0' THEN '0' || (recorded_0 = '0') WHEN ${areAlike} THEN '~' || (${nulls} = recorded_0) ELSE ${nulls} || '/' || coalesce(recorded_0, '') END`,
    );
  }
  return keys;
}

/**
 * A checkpoint's files, less those with these names, in groups of like files. Undefined where that
 * would not pay, or where a file is too irregular for SQL to speak for it.
 */
export async function groupAdds(
  { source, columns: add }: CheckpointAdds,
  { partition, sizeSteps = [], columns }: Likeness,
  except: Set<string>,
  task: Task,
): Promise<AddGroup[] | undefined> {
  const tested = columns ?? [];
  const keys = statisticsKeys(tested);
  if (!keys) return undefined;
  const paths = [
    ['numRecords'],
    ...tested.flatMap(({ path }) =>
      SECTIONS.map((section) => [section, ...path.map(({ identity }) => identity)]),
    ),
  ];
  const pointers = [
    '/numRecords',
    ...tested.flatMap(({ path }) => SECTIONS.map((section) => pointerTo(section, path))),
  ];
  const readsStatistics = tested.length > 0;
  const recorded = readsStatistics
    ? `try(CAST(json_extract(${add.stats}, [${pointers.map(textSql).join(', ')}]) AS VARCHAR[]))`
    : 'CAST(NULL AS VARCHAR[])';
  const onlyStruct = readsStatistics
    ? `${add.stats} IS NULL AND ${add.member('stats_parsed')} IS NOT NULL`
    : 'false';
  const step = sizeSteps.map((from) => `CAST(size >= ${from} AS INTEGER)`).join(' + ') || 'NULL';

  const rows = await source.query(task, async (session, from) =>
    session.rows(`
      SELECT ${SUMS}, min(place), bool_or(irregular), min(size), arg_min(path, place), to_json(partition), first(recorded),
        ${columns ? 'list(place)' : 'NULL'}
      FROM (
        SELECT *, ${pointers.map((_, index) => `recorded[${index + 1}] AS recorded_${index}`).join(', ')}
        FROM (
          SELECT ${PLACE} AS place, ${PATH} AS path, ${SIZE} AS size, ${add.liveRecords} AS live, ${recorded} AS recorded,
            ${partition ? add.member('partitionValues') : 'NULL'} AS partition,
            ${SIZE} IS NULL OR ${PATH} = '' OR ${onlyStruct} AS irregular
          FROM ${from} WHERE ${IS_ADD} AND NOT ${await namedIn(session, except)}))
      GROUP BY ${['partition', ...(sizeSteps.length > 0 ? [step] : []), ...keys].join(', ')}
      LIMIT ${MOST_GROUPS}`),
  );
  if (rows.length === MOST_GROUPS || rows.some((row) => row[5] === true)) return undefined;
  return source.guarded(() =>
    Promise.resolve(
      rows.map((row) => {
        const [place, , size, path, values, found, places] = row.slice(4);
        const sample = toAdd({
          path: String(path),
          size: Number(size),
          partitionValues: typeof values === 'string' ? parseJson(values) : null,
          stats: statisticsWith(paths, itemsOf(found)),
        });
        return {
          sample,
          sums: toSums(row),
          place: Number(place),
          places: () => Float64Array.from(itemsOf(places) as number[]),
        };
      }),
    ),
  );
}

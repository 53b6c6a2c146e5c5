import { LakewrightError } from '../../../contract/errors';
import type { SparkCluster } from '../../../contract/spark-cluster';
import { toSparkSql } from '../../expression';
import { sparkPath } from '../../expression/access';
import { idsOf, isInCollection, lastOf, pathByIds } from '../../model/field-paths';
import { pathName, typeName, type FieldPath } from '../../model/schema';
import type { Snapshot } from '../../model/snapshot';
import type { Table } from '../../model/table';
import type { Task } from '../../util/task';
import { columnsOf, SAMPLES, type RowCheckResult, type RowRule } from '../schema/row-checks';
import { zoneOf } from '../zones/check';
import { isAtBase, nameOnCluster, semanticsIn, type Clusters } from './cluster';

function notOnSpark(what: string): LakewrightError {
  return new LakewrightError('unsupported', `Lakewright cannot have Spark check ${what}.`, {
    hint: 'Run the check on this machine.',
  });
}

/** Spark knows the table as it is, without the edits that come before the one being checked. */
function requireAsStored(base: Snapshot, path: FieldPath): void {
  const describe = (one: FieldPath) => `${pathName(one)} ${typeName(lastOf(one).type)}`;
  const stored = pathByIds(base.schema, idsOf(path));
  if (!stored || describe(stored) !== describe(path))
    throw notOnSpark(`${pathName(path)}, which an earlier edit adds or changes`);
  if (isInCollection(path)) throw notOnSpark(`${pathName(path)}, which is inside a list or a map`);
}

function offenceOf(rule: RowRule): string {
  if (rule.kind === 'cast') throw notOnSpark('whether a change of type loses values');
  if (rule.kind === 'unique') throw notOnSpark('whether a key is unique');
  if (rule.kind === 'length')
    return `length(${sparkPath(rule.path)}) NOT BETWEEN ${rule.least} AND ${rule.most}`;
  if (rule.kind === 'condition') return `(${toSparkSql(rule.condition)}) IS NOT TRUE`;
  const { path, nullParentsCount } = rule;
  const isNull = `${sparkPath(path)} IS NULL`;
  if (nullParentsCount || path.length === 1) return isNull;
  return `${isNull} AND ${sparkPath(path.slice(0, -1))} IS NOT NULL`;
}

/** Tests a rule on every row of `base`, on a cluster. It only reads. */
export async function checkRowsOnSpark(
  clusters: Clusters,
  cluster: SparkCluster,
  { table, base, task, timeZone }: { table: Table; base: Snapshot; task: Task; timeZone?: string },
  rule: RowRule,
): Promise<RowCheckResult> {
  if (base.refs.some(({ kind, isDefault }) => kind === 'branch' && !isDefault))
    throw notOnSpark('a table that has several branches');
  const offence = offenceOf(rule);
  const { tested, shown } = columnsOf(base.schema, rule);
  for (const path of tested) requireAsStored(base, path);
  const name = nameOnCluster(table, cluster.table);
  const offenders = `FROM ${name.join('.')} WHERE ${offence}`;
  const cells = shown.map((path, index) => {
    const column = sparkPath(path);
    const text = lastOf(path).type.kind === 'binary' ? `base64(${column})` : `string(${column})`;
    return `${text} AS c${index}`;
  });

  return clusters.withSession(cluster, semanticsIn(zoneOf({ timeZone })), task, async (session) => {
    const requireBase = async () => {
      if (await isAtBase(session, { table, base, name }, task)) return;
      throw new LakewrightError('version-unavailable', 'The table changed during the check.', {
        hint: 'Run it again.',
      });
    };
    const run = (sql: string) => session.run(sql, 'Checking rows on Spark', task);
    await requireBase();
    const [counted] = await run(`SELECT count(*) AS failing ${offenders}`);
    const failing = Number(counted?.failing);
    if (!Number.isSafeInteger(failing)) throw new Error('Spark gave no count.');
    const samples =
      failing > 0
        ? await run(`SELECT ${cells.join(', ') || '1'} ${offenders} LIMIT ${SAMPLES}`)
        : [];
    await requireBase();
    return {
      filesByStatistics: 0,
      filesScanned: (await base.totals(task)).files,
      failing,
      inexact: 0,
      samples: {
        columns: shown.map(pathName),
        rows: samples.map((row) => shown.map((_, index) => row[`c${index}`] as string | null)),
      },
    };
  });
}

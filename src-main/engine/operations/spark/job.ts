import { LakewrightError } from '../../../contract/errors';
import type { OptimizeIntent } from '../../../contract/maintenance';
import type { Intent, Risk } from '../../../contract/plans';
import type { SparkJob } from '../../../contract/spark';
import { toSparkSql } from '../../expression';
import { sparkPath } from '../../expression/access';
import type { Task } from '../../model/context';
import type { SparkName } from '../../model/spark';
import type { Snapshot, Table } from '../../model/table';
import { sortColumns } from '../maintenance/bins';
import { Selection } from '../selection';
import { nameOnCluster, SEMANTICS } from './cluster';

const AFRESH: Risk = {
  code: 'spark-plans-afresh',
  severity: 'warning',
  message:
    'Spark plans afresh, by its own rules. Lakewright checks first that the table has not changed, but the rows and files of the commit are decided on the cluster.',
};

const literal = (value: string): string =>
  toSparkSql({ kind: 'literal', type: { kind: 'string' }, value });

function compaction(table: Table, base: Snapshot, intent: OptimizeIntent, name: SparkName) {
  const { predicate } = new Selection(base, intent.where);
  return table.spark.compaction(name, {
    where: predicate && toSparkSql(predicate),
    sortBy: sortColumns(base, intent).map(sparkPath),
    targetBytes: intent.targetBytes ?? table.upkeep.terms(base).targetBytes,
    literal,
  });
}

function statementsOf(table: Table, base: Snapshot, intent: Intent, name: SparkName): string[] {
  if (intent.kind === 'optimize') return compaction(table, base, intent, name);
  throw new LakewrightError('unsupported', `Spark cannot be asked to run ${intent.kind}.`, {
    hint: 'It takes row changes and compactions. The rest needs no cluster.',
  });
}

/** Reads no rows, so it serves a table of any size. */
export async function sparkJob(
  table: Table,
  base: Snapshot,
  intent: Intent,
  givenName: string | undefined,
  task: Task,
): Promise<SparkJob> {
  const name = nameOnCluster(table, givenName);
  const statements = statementsOf(table, base, intent, name);
  const atMost = { files: 0, bytes: 0 };
  const where = 'where' in intent ? intent.where : undefined;
  for await (const batch of new Selection(base, where).files(task)) {
    atMost.files += batch.length;
    atMost.bytes += batch.reduce((total, { size }) => total + size, 0);
  }
  const settings = Object.entries(SEMANTICS).map(([key, value]) => `SET ${key} = ${value}`);
  return {
    table: name.join('.'),
    statements,
    sql: [...settings, ...statements].map((statement) => `${statement};\n`).join(''),
    baseVersion: base.version,
    baseToken: base.token,
    atMost,
    risks: [AFRESH],
  };
}

import { createHash } from 'node:crypto';
import { LakewrightError } from '../../../contract/errors';
import type { OptimizeIntent } from '../../../contract/maintenance';
import type { Intent, Risk } from '../../../contract/plans';
import { isRowIntent } from '../../../contract/row-changes';
import type { SparkJob } from '../../../contract/spark';
import { toSparkSql } from '../../expression';
import { sparkPath } from '../../expression/access';
import type { SparkName } from '../../model/spark';
import { sortColumns } from '../maintenance/bins';
import { FileCheck } from '../plans/file-check';
import type { Ground } from '../plans/proposal';
import { sparkStatements } from '../row-changes/spark-sql';
import { Selection } from '../selection';
import { checkZone, groundInZone } from '../zones/check';
import { nameOnCluster, semanticsIn } from './cluster';

const AFRESH: Risk = {
  code: 'spark-plans-afresh',
  severity: 'note',
  message:
    'Spark plans afresh, by its own rules. Lakewright checks first that the table has not changed, but the rows and files of the commit are decided on the cluster.',
};

const literal = (value: string): string =>
  toSparkSql({ kind: 'literal', type: { kind: 'string' }, value });

function compaction({ table, base, zone }: Ground, intent: OptimizeIntent, name: SparkName) {
  const { predicate } = new Selection(base, intent.where, zone);
  return table.spark.compaction(name, {
    where: predicate && toSparkSql(predicate),
    sortBy: sortColumns(base, intent).map(sparkPath),
    targetBytes: intent.targetBytes ?? table.upkeep.terms(base).targetBytes,
    literal,
  });
}

async function statementsOf(ground: Ground, intent: Intent, name: SparkName): Promise<string[]> {
  if (intent.kind === 'optimize') return compaction(ground, intent, name);
  if (isRowIntent(intent)) return sparkStatements(ground, intent, name.join('.'));
  throw new LakewrightError('unsupported', `Spark cannot be asked to run ${intent.kind}.`, {
    hint: 'It takes row changes and compactions. The rest needs no cluster.',
  });
}

/** Reads at most a sample of the table's rows, so it serves a table of any size. */
export async function sparkJob(
  subject: Omit<Ground, 'files'>,
  intent: Intent,
  givenName: string | undefined,
): Promise<SparkJob> {
  const { context, table, base, task } = subject;
  const name = nameOnCluster(table, givenName);
  const ground = groundInZone({ ...subject, files: new FileCheck(context.storage, task) }, intent);
  const statements = await statementsOf(ground, intent, name);
  // Spark spells partition values anew, and evaluates the table's rules on every row that it copies.
  const doubts = (await checkZone(ground, intent, { isEveryColumn: true })).filter(
    ({ severity }) => severity === 'warning',
  );
  const atMost = { files: 0, bytes: 0 };
  const where = 'where' in intent ? intent.where : undefined;
  for await (const batch of new Selection(base, where, ground.zone).files(task)) {
    atMost.files += batch.length;
    atMost.bytes += batch.reduce((total, { size }) => total + size, 0);
  }
  const settings = Object.entries(semanticsIn(ground.zone)).map(
    ([key, value]) => `SET ${key} = ${value}`,
  );
  return {
    table: name.join('.'),
    statements,
    sql: [...settings, ...statements].map((statement) => `${statement};\n`).join(''),
    baseVersion: base.version,
    baseToken: base.token,
    atMost,
    digest: createHash('sha256').update(JSON.stringify(statements)).digest('hex'),
    risks: [...doubts, AFRESH],
  };
}

import { unsafe } from '../../../contract/errors';
import type { IntentOf } from '../../../contract/intents';
import { note, warning } from '../../../contract/plans';
import { objectionTo } from '../../../contract/schema';
import { plural } from '../../../contract/text';
import { columnSql } from '../../duckdb/sql';
import { dependsOnZone, inZone, toDuckDb, typeSql, type Expression } from '../../expression';
import { cast, isTemporal } from '../../expression/casts/cast';
import { columnAt } from '../../expression/tree';
import type { DataFile } from '../../model/data-file';
import type { Alteration, EvolutionStep } from '../../model/evolution';
import { idsOf, lastOf, pathByIds, reshape } from '../../model/field-paths';
import { collectFiles, totalsOf } from '../../model/file-sets';
import { namedField, pathName, type Schema } from '../../model/schema';
import type { TimeZone } from '../../model/time-zone';
import { scan } from '../../scan/scan';
import { ID_COLUMN, VERSION_COLUMN } from '../../writer/lineage';
import { anyAtSql, rebuildSql } from '../../writer/nested-sql';
import { firstRows } from '../../writer/survey';
import type { PlanningContext, Proposal } from '../plans/derivation';
import { requireAllowed } from '../requirements';
import { validateEdits } from '../schema/check';
import { stepOf } from '../schema/steps';
import { inBins } from '../writing/apply-edits';
import { proposeJob } from '../writing/job';
import { PLACE } from '../writing/matched-rows';
import { checkZone } from '../zones/check';

type Intent = IntentOf<'rewrite-column'>;
type Retype = Extract<EvolutionStep, { field: unknown; path: unknown }>;

const OTHERWISE = 'Add a column of the new type, and fill it with an update.';

/** The step, once every value is known to convert exactly and nothing depends on the column. */
async function provenStep(planning: PlanningContext, { column, type }: Intent) {
  const edit = { op: 'retype', column, type } as const;
  const { edits, evolution, design } = await validateEdits(planning, [edit]);
  const [checked] = edits;
  if (checked?.verdict !== 'rewrite')
    throw objectionTo(edits) ?? unsafe('That change needs no rewrite.', 'Use alter for it.');
  const step = stepOf(evolution, design, edit) as Retype;
  const [name, { writeConstraints }] = [pathName(step.path), planning.base.layout()];
  const isIn = (fields: Map<{ identity: string }, unknown>) =>
    [...fields.keys()].some(({ identity }) => identity === step.field.identity);
  const [user] = [
    ...evolution.dependants(design, step.path),
    ...(isIn(writeConstraints.defaults) ? ['its default'] : []),
    ...(isIn(writeConstraints.lengths) ? ['its length limit'] : []),
  ];
  if (user) throw unsafe(`${name} cannot be rewritten: it is used by ${user}.`, OTHERWISE);
  if ((await evolution.visibleSnapshots(planning.task)).length > 1)
    throw unsafe(`The table's other branches would show ${name} as null.`, 'Remove them first.');
  const probe = namedField(planning.context.newId(), step.field.type);
  const [upgrade] = evolution.apply(design, { op: 'add', parent: [], field: probe }).upgrades ?? [];
  if (upgrade) throw unsafe(`That type needs a protocol upgrade, for ${upgrade.title}.`, OTHERWISE);
  return { step, design, checked };
}

/** The cast, and SQL for an expression like it over a given old value. */
function conversionOf({ path, field: to }: Retype) {
  const value = namedField('value', lastOf(path).type);
  return {
    converted: cast(columnAt([value]), to.type),
    over: (expression: Expression, old: string) =>
      `list_transform([${old}], lambda "value": ${toDuckDb(expression, [value])})[1]`,
  };
}

/** Checks the cast again outside UTC, where a local time can occur twice or not at all. */
async function requireExactInZone(
  { context, base, task, zone }: PlanningContext,
  step: Retype,
  files: DataFile[],
) {
  const { converted, over } = conversionOf(step);
  const [path, { type }] = [pathByIds(base.schema, idsOf(step.path)), lastOf(step.path)];
  if (!zone || !path || !isTemporal(type) || !dependsOnZone(converted)) return;
  const back = inZone(cast(converted, type), zone);
  const isLost = anyAtSql(
    columnSql(base.schema, path.slice(0, 1)),
    path,
    (old) => `${over(back, old)} <> ${old}`,
  );
  const lost = await context.database.withSession(task, async (session) => {
    const { sql } = await scan(session, context.storage, files, base.schema);
    return session.rows(`SELECT 1 FROM (${sql}) WHERE ${isLost} LIMIT 1`);
  });
  if (lost.length > 0)
    throw unsafe(
      `In ${zone.name}, some values of ${pathName(path)} do not convert exactly.`,
      OTHERWISE,
    );
}

/** The table's columns, with one of them, or a field inside one, converted. */
function convertedColumns(schema: Schema, step: Retype, zone: TimeZone | undefined): string {
  const { converted, over } = conversionOf(step);
  const leaf = pathByIds(schema, idsOf(step.path))?.at(-1);
  return schema
    .map((field) => {
      const name = columnSql(schema, [field]);
      const sql = rebuildSql(name, field, field, (part, old) =>
        part === leaf ? over(inZone(converted, zone), old) : undefined,
      );
      return `${sql} AS ${name}`;
    })
    .join(', ');
}

/** Changes a column's type by rewriting every file, where metadata alone cannot change it. */
export async function proposeRewrite(planning: PlanningContext, intent: Intent): Promise<Proposal> {
  const { context, table, base, task } = planning;
  for (const operation of ['alter', 'append', 'delete'] as const) requireAllowed(base, operation);
  const { step, design, checked } = await provenStep(planning, intent);
  const [name, to] = [pathName(step.path), typeSql(step.field.type)];
  const schema = reshape(design.schema, step);
  const alteration: Alteration = {
    design: { ...design, schema },
    steps: [step],
    clauses: [checked.clause],
    items: [],
    risks: [],
    restsOnData: true,
  };
  const files = await collectFiles(base.files(task));
  const bins = inBins(files, (file) => file, base.layout().targetBytes);
  const { bytes, rows } = totalsOf(files);
  const zoneRisks = await checkZone(planning, intent, { values: [conversionOf(step).converted] });
  await requireExactInZone(planning, step, files);
  const columns = convertedColumns(base.schema, step, planning.zone);
  const [count, sample] = await context.database.withSession(task, async (session) => {
    const scanned = async (some: typeof files) =>
      (await scan(session, context.storage, some, base.schema)).sql;
    const first = await scanned(files.slice(0, 1));
    const order = `ORDER BY ${PLACE}`;
    const before = await firstRows(session, base.schema, first, order);
    const after = await firstRows(
      session,
      schema,
      `SELECT ${columns}, ${PLACE} FROM (${first})`,
      order,
    );
    return [
      rows ?? (await session.count(`FROM (${await scanned(files)})`)),
      before.map((cells, index) => ({
        kind: 'changed' as const,
        before: cells,
        after: after[index] ?? null,
      })),
    ] as const;
  });
  return proposeJob(planning, {
    intent,
    title: `Rewrite ${name} as ${to}`,
    summary: `In ${table.name}, this converts ${name} to ${to} in ${plural(count, 'row')}. It rewrites every file.`,
    change: {
      operation: 'rewrite',
      remove: files,
      reads: { kind: 'pinned' },
      counts: { added: 0, changed: count, removed: 0 },
      alteration,
    },
    expected: { files: bins.length, readBytes: bytes, writeBytes: bytes },
    sample: { columns: schema.map((field) => field.name), rows: sample },
    risks: [
      warning(
        'breaking-change',
        `Queries and jobs that expect ${name} to be ${typeSql(lastOf(step.path).type)} may fail. Streams and readers of changes see every row removed and added again, and must be restarted.`,
      ),
      note('checked-on-data', `${checked.reason} Any later commit voids the proof.`),
      ...zoneRisks,
    ],
    async write(writer) {
      for (const bin of bins) {
        const old = await writer.scan(bin, base.schema);
        const lineage = `${ID_COLUMN}, CAST(NULL AS BIGINT) AS ${VERSION_COLUMN}`;
        await writer.put(`SELECT ${columns}, ${lineage} FROM (${old})`, {
          hasLineage: true,
          origin: bin[0],
        });
      }
    },
  });
}

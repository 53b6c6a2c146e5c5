import { createHash } from 'node:crypto';
import { z } from 'zod';
import { schemaChangeKinds } from '../../../contract/diff';
import { repairDetail } from '../../../contract/doctor';
import { LakewrightError } from '../../../contract/errors';
import { cleanupDetail } from '../../../contract/maintenance';
import { intent, PLAN_FORMAT_VERSION, planTopics, type Plan } from '../../../contract/plans';
import { byPlace } from '../../../contract/row-changes';
import { upgradesOf } from '../../../contract/schema-edits';
import { formatNames, tableAddress } from '../../../contract/tables';
import { planWork } from '../../../contract/work';
import { fitShape } from '../../model/json';

const maybeText = z.string().nullable();
const maybeCount = z.number().nullable();
const totals = z.strictObject({ rows: maybeCount, bytes: z.number(), files: z.number() });
const flow = z.strictObject({ added: maybeCount, removed: maybeCount });
const change = { before: maybeText, after: maybeText };

const planDocument: z.ZodType<Plan> = z.strictObject({
  formatVersion: z.literal(PLAN_FORMAT_VERSION),
  intent,
  table: z.strictObject({
    address: tableAddress,
    id: z.string(),
    name: z.string(),
    format: z.enum(formatNames),
  }),
  baseVersion: maybeText,
  baseToken: z.string(),
  title: z.string(),
  summary: z.string(),
  effect: z.strictObject({
    before: totals,
    after: totals,
    rows: flow,
    files: flow,
    bytes: flow,
    schema: z.array(
      z.strictObject({ kind: z.enum(schemaChangeKinds), column: z.string(), ...change }),
    ),
    unchangedColumns: z.array(z.string()),
    items: z.array(
      z.strictObject({
        topic: z.enum(planTopics),
        key: z.string(),
        ...change,
        note: z.string().optional(),
      }),
    ),
  }),
  risks: z.array(
    z.strictObject({
      code: z.string(),
      severity: z.enum(['note', 'warning']),
      message: z.string(),
    }),
  ),
  undoes: z
    .strictObject({
      versionNoun: z.string(),
      commits: z.array(
        z.strictObject({
          id: z.string(),
          version: maybeText,
          timestamp: z.string(),
          operation: z.string(),
          writer: maybeText,
          rows: flow,
        }),
      ),
      isComplete: z.boolean(),
    })
    .optional(),
  netRows: flow.optional(),
  repair: repairDetail.optional(),
  cleanup: cleanupDetail.optional(),
  work: planWork.optional(),
  digest: z.string(),
  checksum: z.string(),
});

export function invalidPlan(reason: string): LakewrightError {
  return new LakewrightError('invalid-plan', `The plan cannot be used: ${reason}.`, {
    hint: 'Nothing was changed. Make a new plan.',
  });
}

/** The same text whatever the order of keys, so that reformatting a file does not spoil it. */
function canonical(value: unknown): string {
  return JSON.stringify(value, (_key, member: unknown) =>
    typeof member === 'object' && member !== null && !Array.isArray(member)
      ? Object.fromEntries(
          Object.entries(member).sort(([left], [right]) => (left < right ? -1 : 1)),
        )
      : member,
  );
}

export function sealed(body: Omit<Plan, 'checksum'>): Plan {
  return {
    ...body,
    checksum: createHash('sha256')
      .update(canonical({ ...body, checksum: undefined }))
      .digest('hex'),
  };
}

/** The same for every copy of a plan, wherever its table is found. */
export function identityOf({ table, baseToken, intent, digest }: Plan): string {
  return createHash('sha256')
    .update(canonical([table.id, baseToken, byPlace(intent), digest]))
    .digest('hex');
}

/** Checks a plan's shape and checksum. That shows edits and accidents; only deriving it again gives trust. */
export function readPlan(document: unknown): Plan {
  const { formatVersion } = Object(document) as { formatVersion?: unknown };
  if (typeof formatVersion !== 'number') throw invalidPlan('it is not a Lakewright plan');
  if (formatVersion > PLAN_FORMAT_VERSION)
    throw invalidPlan(`its format, ${formatVersion}, is from a newer Lakewright`);
  const fitted = fitShape(planDocument, document);
  if ('fault' in fitted) throw invalidPlan(`it was edited after it was made, and ${fitted.fault}`);
  const plan = fitted.data;
  if (sealed(plan).checksum !== plan.checksum)
    throw invalidPlan('it was edited after it was made, and no longer matches its checksum');
  return plan;
}

/**
 * Whether a plan that was derived again does what was reviewed. Sizes, counts of files and the
 * wording of risks are left out, so that a plan outlives a release that changes only those.
 */
export function hasSameEffect(reviewed: Plan, fresh: Plan): boolean {
  const substance = ({
    baseVersion,
    digest,
    effect: { before, after, rows, schema },
    work,
  }: Plan) => canonical([baseVersion, digest, before.rows, after.rows, rows, schema, work?.counts]);
  const needsReview = (plan: Plan) => [
    ...upgradesOf(plan).map(({ code }) => code),
    ...plan.effect.items
      .filter(({ before, after }) => before !== after)
      .map(({ topic, key, before, after }) => canonical([topic, key, before, after])),
  ];
  const seen = new Set(needsReview(reviewed));
  return (
    substance(reviewed) === substance(fresh) && needsReview(fresh).every((each) => seen.has(each))
  );
}

export function hasSeenWarnings(reviewed: Plan, fresh: Plan): boolean {
  return fresh.risks.every(
    ({ code, severity }) =>
      severity === 'note' || reviewed.risks.some((risk) => risk.code === code),
  );
}

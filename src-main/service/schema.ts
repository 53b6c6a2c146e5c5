import { invalidInput, unsafe } from '../contract/errors';
import { withParts } from '../contract/hints';
import type { Method } from '../contract/methods';
import { upgradesOf, type Plan } from '../contract/plans';
import type { TableAddress } from '../contract/tables';
import { readEdits } from '../engine/operations/migration/one-table';
import { describeCheck, validateEdits } from '../engine/operations/schema/check';
import { compareSchema } from '../engine/operations/schema/compare';
import { schemaHistory } from '../engine/operations/schema/lineage';
import { sparkSql } from '../engine/operations/schema/spark-sql';
import type { RemoteCheck, EditContext } from '../engine/operations/schema/table-data';
import { checkMarkdown, comparisonMarkdown } from '../engine/operations/schema/write-up';
import { checkRowsOnSpark } from '../engine/operations/spark/row-checks';
import type { Task } from '../engine/util/task';
import type { Engine, Handlers } from './engine';

async function subjectAt(engine: Engine, address: TableAddress, task: Task): Promise<EditContext> {
  const table = await engine.tables.open(address, task);
  return { context: engine.context, table, base: await table.snapshot(undefined, task), task };
}

async function ownerAt(engine: Engine, address: TableAddress, task: Task) {
  const { table, base } = await subjectAt(engine, address, task);
  return { id: base.tableId, location: table.location };
}

/** A plan whose risks were edited away is caught later, when it is derived again. */
export function requireUpgradeConsent(plan: Plan, consents: boolean | undefined): void {
  const upgrades = upgradesOf(plan);
  if (consents || upgrades.length === 0) return;
  throw unsafe(
    `This needs a protocol upgrade. ${upgrades.map(({ message }) => message).join(' ')}`,
    withParts`Nothing was changed. To agree to it, ${{ cli: 'add ', window: 'tick ' }}${{ option: 'upgradeProtocol' }}.`,
  );
}

export const schemaHandlers: Handlers<Method & `schema.${string}`> = {
  'schema.parse': ({ tables }, { clauses, address }, task) =>
    readEdits(clauses, () => {
      if (address) return tables.open(address, task);
      throw invalidInput(
        'A whole statement needs its table.',
        'Give the table, or only the clause.',
      );
    }),

  async 'schema.check'(engine, { address, edits, skipData, cluster, timeZone }, task) {
    const subject = { ...(await subjectAt(engine, address, task)), timeZone };
    // The validator treats any error as a refusal, but a cluster's failure says nothing about the
    // edit.
    const failures: unknown[] = [];
    const elsewhere: RemoteCheck | undefined =
      cluster &&
      ((rule) =>
        checkRowsOnSpark(engine.clusters, cluster, subject, rule).catch((error: unknown) => {
          failures.push(error);
          throw error;
        }));
    const judge = await validateEdits(subject, edits, { skipData, elsewhere });
    if (failures.length > 0) throw failures[0];
    return describeCheck(subject.base, judge);
  },

  async 'schema.write-up'(engine, { address, edits, as, timeZone }, task) {
    const subject = { ...(await subjectAt(engine, address, task)), timeZone };
    const [{ table, base }, judge] = [subject, await validateEdits(subject, edits)];
    if (as === 'sql') return sparkSql(judge);
    return checkMarkdown(table.name, table.traits.versionNoun, describeCheck(base, judge));
  },

  async 'schema.history'(engine, { address }, task) {
    const { table, base } = await subjectAt(engine, address, task);
    return schemaHistory(await table.evolution(base).periods(task));
  },

  async 'schema.compare'(engine, { address, source, answers }, task) {
    const subject = await subjectAt(engine, address, task);
    const comparison = await compareSchema(engine.tables, subject, source, answers);
    return { ...comparison, markdown: comparisonMarkdown(comparison) };
  },

  'schema.draft': async (engine, { address }, task) =>
    engine.schemaDrafts.read(await ownerAt(engine, address, task)),

  'schema.keep-draft': async (engine, { address, edits, replaces }, task) =>
    engine.schemaDrafts.replace(await ownerAt(engine, address, task), edits, replaces),
};

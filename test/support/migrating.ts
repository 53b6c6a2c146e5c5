import { join } from 'node:path';
import { parseDdl } from '../../src-main/engine/expression';
import { altering } from './evolving';
import { wholeLake } from './whole-lake';
import { tempFolder } from './lake';

export const ROW = { id: 1, region: 'eu', a: 'A', b: 'B' };

/** A folder of (id, region, a, b) tables with one row each, and shorthands for migrating it. */
export async function migrating(
  formats: Record<string, string>,
  path = join(tempFolder(), 'lake'),
) {
  const lake = wholeLake({ path });
  const tables = [];
  for (const [name, format] of Object.entries(formats)) {
    const schema = parseDdl('id int, region string, a string, b string');
    const table = await lake.table(format, name, [], { schema });
    await table.write({ rows: [ROW] });
    tables.push(altering(table));
  }
  const plan = (text: string, { name = 'one.sql', ...more } = {}) =>
    lake.service.call('migration.plan', { path, script: { kind: 'text', name, text }, ...more });
  const apply = (steps) =>
    lake.service.call('plan.applySteps', {
      steps: steps.map(({ address, plan }) => ({ address, plan })),
      upgradeProtocol: true,
    });
  return {
    path,
    tables,
    service: lake.service,
    plan,
    apply,
    review: async (text: string, more = {}) => (await plan(text, more)).review,
    /** Gives the review that it was applied on. */
    async migrate(text: string, more = {}) {
      const { review, steps } = await plan(text, more);
      if (steps.length > 0 && (await apply(steps)).outcome !== 'committed')
        throw new Error('The migration stopped.');
      return review;
    },
  };
}

export const swap = (table: string) => `
  ALTER TABLE ${table} RENAME COLUMN a TO spare;
  ALTER TABLE ${table} RENAME COLUMN b TO a;
  ALTER TABLE ${table} RENAME COLUMN spare TO b;`;

export const statesIn = ({ tables }) => tables.map(({ state }) => state);
export const blocksIn = ({ findings }) =>
  findings.filter(({ blocks }) => blocks).map(({ line, rule }) => [line, rule]);

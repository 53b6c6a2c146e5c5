import { randomUUID } from 'node:crypto';
import { inject } from 'vitest';
import { ask } from './peer';
import type { Row } from './rows';

export { parseJsonLines, sorted, type Row } from './rows';

type Variables = Record<string, unknown>;

/**
 * Runs a snippet where deltalake, pyiceberg and pyarrow can be imported, and gives the value of
 * its last expression. Arrow tables come back as rows, with values as in a JSON Lines export.
 */
export function python<T = Row[]>(code: string, variables: Variables = {}): Promise<T> {
  return ask(inject('pythonPeer'), { code, variables });
}

/** Each test file has a Spark session of its own. */
const sparkClient = randomUUID();

export const spark = {
  /** Like `python`, with `spark` defined. Data frames come back as rows. */
  python<T = Row[]>(code: string, variables: Variables = {}): Promise<T> {
    return ask(inject('sparkPeer'), { code, variables, sparkClient });
  },

  /** Runs the statements in turn, and gives the rows of the last. */
  sql<T = Row>(...statements: string[]): Promise<T[]> {
    return spark.python('[spark.sql(statement) for statement in statements][-1]', { statements });
  },

  async configure(settings: Record<string, string>): Promise<void> {
    await spark.python('for item in settings.items(): spark.conf.set(*item)', { settings });
  },

  /** Takes Iceberg's catalog properties, such as `type`, `uri` and `warehouse`. A name serves once. */
  async addIcebergCatalog(name: string, properties: Record<string, string>): Promise<void> {
    const prefix = `spark.sql.catalog.${name}`;
    const options = Object.entries({ 'cache-enabled': 'false', ...properties });
    await spark.configure({
      [prefix]: 'org.apache.iceberg.spark.SparkCatalog',
      ...Object.fromEntries(options.map(([key, value]) => [`${prefix}.${key}`, value])),
    });
  },
};

import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Intent } from '../../../src-main/contract/intents';
import { tableAt, tempFolder } from '../../support/lake';
import { parseJsonLines, python, sorted, spark, type Row } from '../harness';

const READ_WITH_DELTA_RS = `
from deltalake import DeltaTable, QueryBuilder
QueryBuilder().register("t", DeltaTable(path, version=version)).execute(f"SELECT * FROM t WHERE {where}").read_all()`;

/** One Delta table as the three engines see it. In SQL, `$t` stands for the table. */
export class SharedTable {
  readonly ours;
  readonly name;

  /** The default folder has a name that must be escaped in a URI. */
  constructor(readonly path = join(tempFolder(), 'the table')) {
    this.ours = tableAt({ table: path });
    this.name = `delta.\`${path}\``;
  }

  /** Spark runs each statement, so the nth makes version n - 1 of a new table. */
  static async bySpark(...statements: string[]) {
    const table = new SharedTable();
    await table.sql(...statements);
    return table;
  }

  sql<T = Row>(...statements: string[]) {
    return spark.sql<T>(...statements.map((statement) => statement.replaceAll('$t', this.name)));
  }

  copy() {
    const copy = new SharedTable();
    cpSync(this.path, copy.path, { recursive: true, preserveTimestamps: true });
    return copy;
  }

  async ourRows(at?: number | string, where?: string) {
    return sorted(parseJsonLines(await this.ours.exported({ at: at?.toString(), where })));
  }

  async sparkRows(version?: number, where = 'true') {
    const travel = version === undefined ? '' : `VERSION AS OF ${version}`;
    return sorted(await this.sql(`SELECT * FROM $t ${travel} WHERE ${where}`));
  }

  async deltaRsRows(version?: number, where = 'true') {
    return sorted(
      await python(READ_WITH_DELTA_RS, { path: this.path, version: version ?? null, where }),
    );
  }

  /** Gives the rows, so that a test can also say what they should be. */
  async expectSameAsSpark(version?: number) {
    const [ours, theirs] = await Promise.all([this.ourRows(version), this.sparkRows(version)]);
    expect(ours, `version ${version ?? 'latest'}`).toEqual(theirs);
    return ours;
  }

  async expectSameEverywhere(version?: number) {
    const rows = await this.expectSameAsSpark(version);
    expect(await this.deltaRsRows(version), 'delta-rs').toEqual(rows);
    return rows;
  }

  /** The protocol, metadata and files, as Spark holds them. */
  async sparkState() {
    const [state] = await spark.python<[SparkState]>(
      `
      import json
      delta = spark._jvm.org.apache.spark.sql.delta
      log = delta.DeltaLog.forTable(spark._jsparkSession, path)
      snapshot = log.update(False, spark._jvm.scala.Option.empty(), spark._jvm.scala.Option.empty())
      actions = lambda items, kind: [json.loads(item.json())[kind] for item in items]
      domains = spark._jvm.scala.jdk.javaapi.CollectionConverters.asJava(snapshot.domainMetadata())
      [{
          **json.loads(snapshot.protocol().json()),
          **json.loads(snapshot.metadata().json()),
          "files": {add["path"]: add for add in actions(snapshot.allFiles().collectAsList(), "add")},
          "domains": {item.domain(): json.loads(item.configuration()) for item in domains},
      }]`,
      { path: this.path },
    );
    return state;
  }

  restore(version: number) {
    return this.#apply({ kind: 'restore', to: String(version) });
  }

  revert(version: number) {
    return this.#apply({ kind: 'revert', version: String(version) });
  }

  async #apply(intent: Intent) {
    const result = await this.ours.apply(intent);
    expect(result).toMatchObject({ outcome: 'committed' });
    return Number(result.version);
  }
}

interface SparkState {
  protocol: Row;
  metaData: { configuration: Record<string, string> };
  files: Record<string, Row>;
  domains: Record<string, Row>;
}

export const idsOf = (rows: Row[]) => rows.map((row) => Number(row.id)).sort((a, b) => a - b);

export function create(columns: string, properties: Record<string, unknown> = {}, clause = '') {
  const settings = Object.entries(properties).map(
    ([key, value]) => `'delta.${key}' = '${String(value)}'`,
  );
  const suffix = settings.length > 0 ? `TBLPROPERTIES (${settings.join()})` : '';
  return `CREATE TABLE $t (${columns}) USING delta ${clause} ${suffix}`;
}

/** Appends one file of (id, name) rows. */
export function insert(from: number, to: number) {
  return `INSERT INTO $t (id, name) SELECT id, concat('row ', id) FROM range(${from}, ${to}, 1, 1)`;
}

export const ID_AND_NAME = 'id BIGINT, name STRING';

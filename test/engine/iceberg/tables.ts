import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { rowJson } from '../../../src-main/contract/rows';
import { createIcebergFormat } from '../../../src-main/engine/iceberg';
import { CatalogRegistry, openPath } from '../../../src-main/engine/iceberg/catalogs';
import { parseTypeName } from '../../../src-main/engine/iceberg/metadata/schemas';
import { toColumn } from '../../../src-main/engine/model/columns';
import { collectFiles } from '../../../src-main/engine/model/file-sets';
import { namedField } from '../../../src-main/engine/model/schema';
import { createEmptyTable } from '../../../src-main/engine/operations/empty-table';
import { Selection } from '../../../src-main/engine/operations/selection';
import { scanEncoder } from '../../../src-main/engine/scan/cells';
import { scan } from '../../../src-main/engine/scan/scan';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { ID_AND_REGION, tempFolder, testContext } from '../../support/lake';
import { writeDataFiles } from '../../support/write';

export const task = UNATTENDED;

/** From names to Iceberg's type names, or to types of the model. */
export const columns = (types) =>
  Object.entries(types).map(([name, type]) =>
    namedField(name, typeof type === 'string' ? parseTypeName(type) : type),
  );

export const orders = (region, ...ids) => ids.map((id) => ({ id, region }));

export const filesUnder = (folder) => readdirSync(folder, { recursive: true }).sort();

/** The Iceberg format with caches of its own, as in a new process. */
export function engine(overrides = {}) {
  const context = testContext(overrides);
  const catalogs = new CatalogRegistry(context, { env: {}, confined: false });
  onTestFinished(() => catalogs.close());
  const format = createIcebergFormat(context, catalogs);
  const toAddress = (address) => (typeof address === 'string' ? { table: address } : address);
  return {
    openForRepair: (address) => format.openForRepair(toAddress(address), task),
    open: async (address) => new Driver(context, await format.open(toAddress(address), task)),
    create: async (definition = {}, address = join(tempFolder(), 'orders')) =>
      new Driver(
        context,
        await createEmptyTable(
          format,
          toAddress(address),
          { schema: ID_AND_REGION, ...definition },
          task,
        ),
      ),
  };
}

export const createTable = (definition?, address?) => engine().create(definition, address);
export const openTable = (address) => engine().open(address);

/** Works a table through the table model. */
export class Driver {
  constructor(
    readonly context,
    readonly table,
  ) {}

  get location() {
    return this.table.location;
  }

  snapshot(at?) {
    return this.table.snapshot(at, task);
  }

  async files(at?) {
    return collectFiles((await this.snapshot(at)).files(task));
  }

  async history() {
    return (await this.table.history({ limit: 1000 }, task)).commits;
  }

  /** As JSON Lines. */
  async export({ at, where } = {}) {
    const snapshot = await this.snapshot(at);
    const selection = new Selection(snapshot, where);
    const files = await collectFiles(selection.files(task));
    const { database, storage } = this.context;
    const rows = await database.withSession(task, async (session) => {
      const { sql, columns } = await scan(session, storage, files, snapshot.schema);
      return session.rows(`SELECT ${columns.join()} FROM (${sql}) WHERE ${selection.condition}`);
    });
    const encode = scanEncoder(snapshot.schema);
    return rows.map((row) => rowJson(snapshot.schema.map(toColumn), encode(row))).join('\n');
  }

  async rows(options?) {
    const lines = (await this.export(options)).split('\n').filter(Boolean);
    return lines.map((line) => JSON.parse(line)).sort((a, b) => a.id - b.id);
  }

  async ids(at?) {
    return (await this.rows({ at })).map((row) => row.id);
  }

  async stage(change, branch?) {
    return this.table.stage(await this.snapshot(branch), change, task);
  }

  /** `remove` picks the files to take out. */
  async stageWrite({ rows = [], remove = () => false, branch } = {}) {
    const base = await this.snapshot(branch);
    const add = await writeDataFiles(this.context, base.schema, base.layout(), rows, task);
    const change = { kind: 'write', add, remove: await collectFiles(base.files(task), remove) };
    return this.table.stage(base, change, task);
  }

  async stageRestore(to, withSchema = false) {
    return this.stage({ kind: 'restore', target: await this.snapshot(to), withSchema });
  }

  async stageRevert(version) {
    const commit = await this.snapshot(version);
    const parent = await this.snapshot(commit.parent);
    const undo = await this.table.changedFiles(commit, parent, task);
    return this.stage({ kind: 'revert', commit, parent, undo });
  }

  append(rows, branch?) {
    return committed(this.stageWrite({ rows, branch }));
  }

  /** Takes out the partition, and adds any rows in the same commit. */
  replace(partitionValue, rows = []) {
    return committed(this.stageWrite({ rows, remove: inPartition(partitionValue) }));
  }

  restore(to, withSchema?) {
    return committed(this.stageRestore(to, withSchema));
  }

  revert(version) {
    return committed(this.stageRevert(version));
  }

  async createRef(refKind, name, at?) {
    const target = await this.snapshot(at);
    return committed(this.stage({ kind: 'create-ref', refKind, name, target }));
  }

  removeRef(refKind, name) {
    return committed(this.stage({ kind: 'remove-ref', refKind, name }));
  }

  /** Commits metadata updates to a table in the Hadoop layout, as another engine would. */
  async update(...updates) {
    const pointer = await openPath(this.context, this.location);
    expect((await pointer.commit({ requirements: [], updates })).outcome).toBe('committed');
  }

  /** Sets the schema to what `change` makes of the current fields. */
  async alter(change) {
    const fields = change((await this.snapshot()).schemaJson.fields);
    await this.update(
      { action: 'add-schema', schema: { type: 'struct', fields } },
      { action: 'set-current-schema', 'schema-id': -1 },
    );
  }
}

export const inPartition = (value) => (file) => file.partition()[0].value === value;

/** Commits a staged change that must succeed, and gives the version. */
export async function committed(staging, options?) {
  const result = await (await staging).commit(task, options);
  expect(result).toMatchObject({ outcome: 'committed' });
  return result.version;
}

export const refusedWith = (code, text) => ({ code, message: expect.stringContaining(text) });

import { LakewrightError, messageOf, refuse } from '../../contract/errors';
import type { MetadataPage } from '../../contract/history';
import type { Fact, Totals } from '../../contract/tables';
import type { DataFile } from '../model/data-file';
import { FileIndex, type FileFilter } from '../model/file-index';
import type { Schema } from '../model/schema';
import type { Page, Snapshot } from '../model/snapshot';
import type { FileLayout } from '../model/writing';
import { rethrowPastLimit } from '../util/limits';
import type { Task } from '../util/task';
import { DeltaFile } from './data-file';
import { requireReadableProtocol, DeltaDefinition } from './definition';
import { CLUSTERING_DOMAIN, clusteringColumns } from './domains';
import { schemaWithRules } from './evolution/column-rules';
import { describeProtocol } from './features';
import { DeltaFileIndex } from './file-index';
import type { Add } from './log/actions';
import { FEW_FILES } from './log/checkpoint-adds';
import { LogDamage } from './log/damage';
import type { DeltaLog } from './log/log';
import type { LogState } from './log/state';
import { toTotals } from './log/sums';
import { metadataChildren } from './metadata-tree';
import { fileLayout } from './write/new-files';

const NO_REFS = new LakewrightError('unsupported', 'Delta Lake tables have no branches or tags.', {
  hint: 'Refer to a version by its number or its time.',
});

function define(log: DeltaLog, { protocol, metadata, version }: LogState): DeltaDefinition {
  const damage = (fault: string) =>
    new LogDamage(
      version,
      log.folder,
      `The log in ${log.folder} is damaged: at version ${version}, ${fault}.`,
    );
  if (!protocol) throw damage('it has no protocol action');
  requireReadableProtocol(protocol);
  if (!metadata) throw damage('it has no metaData action');
  try {
    return new DeltaDefinition(protocol, metadata, log.control);
  } catch (error) {
    rethrowPastLimit(error, 'schema in', log.folder);
    throw damage(`the metadata is invalid: ${messageOf(error)}`);
  }
}

export class DeltaSnapshot implements Snapshot {
  readonly definition: DeltaDefinition;
  readonly refs = [];
  readonly needsCatalog = false;

  constructor(
    readonly log: DeltaLog,
    readonly state: LogState,
    readonly timestamp: () => Promise<number | null>,
  ) {
    this.definition = define(log, state);
    refuse(this.definition.readRefusal());
  }

  /** Narrows a `Snapshot`. Every snapshot of a Delta table is a `DeltaSnapshot`. */
  static of(snapshot: Snapshot): DeltaSnapshot {
    if (snapshot instanceof DeltaSnapshot) return snapshot;
    throw new TypeError('The snapshot is not of a Delta table.');
  }

  get tableId(): string {
    return this.definition.metadata.id;
  }

  get version(): string {
    return String(this.state.version);
  }

  get token(): string {
    return `${this.tableId}@${this.version}`;
  }

  get parent(): string | null {
    return this.state.version > 0 ? String(this.state.version - 1) : null;
  }

  get schema(): Snapshot['schema'] {
    return this.definition.schema;
  }

  get partitioning(): string[] {
    return this.definition.partitionFields.map((field) => field.name);
  }

  get properties(): Record<string, string> {
    return this.definition.metadata.configuration;
  }

  get description(): string | null {
    return this.definition.metadata.description ?? null;
  }

  get protocol(): string {
    return describeProtocol(this.definition.protocol);
  }

  get features(): Snapshot['features'] {
    return this.definition.features();
  }

  get clustering(): string | null {
    return clusteringColumns(this.state.domains.get(CLUSTERING_DOMAIN), this.schema);
  }

  get facts(): Fact[] {
    const markers = [...this.state.transactions].map(([appId, batch]) => ({
      label: `Streaming marker ${appId}`,
      value: `Batch ${batch}`,
    }));
    const { clustering } = this;
    return [
      ...(clustering === null ? [] : [{ label: 'Clustered by', value: clustering }]),
      ...markers,
    ];
  }

  get refusals(): Snapshot['refusals'] {
    const write = this.definition.writeRefusal()?.data;
    const [append, remove] = [
      this.definition.appendRefusal()?.data,
      this.definition.removeRefusal()?.data,
    ];
    return {
      ...(write && { restore: write, revert: write, alter: write }),
      ...(append && { append }),
      ...(remove && { delete: remove }),
      'edit-refs': NO_REFS.data,
    };
  }

  async totals(task: Task): Promise<Totals> {
    return toTotals(await this.state.sums(task));
  }

  files(task: Task, filter?: FileFilter): AsyncIterable<DataFile[]> {
    return filter ? this.index.matching(filter, task) : this.filesNamed(undefined, task);
  }

  /** At least the live files that have these file names. */
  async *filesNamed(names: Set<string> | undefined, task: Task): AsyncGenerator<DeltaFile[]> {
    for await (const batch of this.state.adds(task, names)) {
      yield batch.map((add) => this.fileOf(add));
    }
  }

  fileOf(add: Add): DeltaFile {
    return new DeltaFile(this.log, this.definition, add);
  }

  get index(): FileIndex {
    const stored = this.state.checkpoint?.stored;
    return stored && stored.count > FEW_FILES
      ? new DeltaFileIndex(this, stored)
      : new FileIndex((task) => this.files(task));
  }

  metadataChildren(parent: string | undefined, page: Page, task: Task): Promise<MetadataPage> {
    return metadataChildren(this.log, this.state, parent, page, task);
  }

  declaredSchema(): Schema {
    return schemaWithRules(this.definition);
  }

  layout(): FileLayout {
    return fileLayout(this.log, this.definition);
  }
}

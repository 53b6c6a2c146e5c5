import { hasCode, refuse } from '../../../contract/errors';
import type { TableAddress } from '../../../contract/tables';
import type { JsonObject } from '../../codecs/json';
import type { CommitOutcome } from '../../model/commit';
import type { TableDefinition } from '../../model/creation';
import type { Examination, ExamineOptions, RepairableTable } from '../../model/doctor';
import { isRefused } from '../../model/evolution';
import { allPaths } from '../../model/field-paths';
import { pathName } from '../../model/schema';
import { baseName, parentOf } from '../../storage/locations';
import type { Task } from '../../util/task';
import type { TablePointer } from '../catalogs';
import { VERSION_HINT } from '../catalogs/folder/metadata-folder';
import { checkProperty } from '../evolution/properties';
import { distrustCaches, readTable } from '../reading';
import type { Services } from '../state';
import { examine } from './examine';
import { publishStep } from './publish-steps';
import { RepairOverlay } from './repair-overlay';

export class IcebergRepairableTable implements RepairableTable {
  readonly format = 'iceberg';
  readonly address: TableAddress;
  readonly name: string;

  private constructor(
    private readonly services: Services,
    private readonly pointer: TablePointer,
    readonly location: string,
  ) {
    this.address = pointer.address;
    this.name = pointer.name;
  }

  static async open(
    services: Services,
    pointer: TablePointer,
    task: Task,
  ): Promise<IcebergRepairableTable> {
    const { state, damage } = await readTable(services, pointer, task);
    // Examining a table reads its files, and a salvage copies them.
    refuse(state?.loaded.unreadable);
    if (state) return new IcebergRepairableTable(services, pointer, state.loaded.location);
    const file = damage?.data.path;
    if (file === undefined) throw damage ?? new Error('A table without metadata has no damage.');
    return new IcebergRepairableTable(services, pointer, parentOf(parentOf(file)));
  }

  async token(task: Task): Promise<string> {
    try {
      return baseName(await this.pointer.currentLocation(task));
    } catch (error) {
      if (hasCode(error, 'broken-table')) return baseName(error.data.path ?? '');
      throw error;
    }
  }

  mayChangeToken(path: string): boolean {
    return !/\.(?:avro|parquet|puffin)$/.test(path);
  }

  examine(examineOptions: ExamineOptions): Promise<Examination> {
    // Clears the shared caches, so that the rest of the app sees what a repair wrote or what damage
    // removed.
    distrustCaches(this.services, this.location);
    return examine(new RepairOverlay(this.services, examineOptions), this.pointer);
  }

  /** A salvaged copy inherits the properties that keep column values out of manifests. */
  copyDefinition(definition: TableDefinition, properties: Record<string, string>): TableDefinition {
    const columns = allPaths(definition.schema).map(pathName);
    const copied = Object.entries(properties).filter(([key]) => {
      const column = /^write\.metadata\.metrics\.column\.(.+)/s.exec(key)?.[1];
      return column === undefined
        ? /^write\.(metadata\.metrics\.|parquet\.compression-)/.test(key)
        : columns.includes(column);
    });
    const valid = copied.flatMap(([key, value]): [string, string][] => {
      if (!isRefused(() => checkProperty(definition, key, value))) return [[key, value]];
      // An invalid setting may still have been meant to keep values out of manifests.
      if (!key.startsWith('write.metadata.metrics.')) return [];
      return [[key, key === 'write.metadata.metrics.max-inferred-column-defaults' ? '0' : 'none']];
    });
    return { ...definition, properties: Object.fromEntries(valid) };
  }

  rewrittenBy({ kind }: JsonObject): string[] {
    return kind === 'commit' ? [`metadata/${VERSION_HINT}`, `metadata/.${VERSION_HINT}.crc`] : [];
  }

  publish(request: JsonObject): Promise<CommitOutcome> {
    return publishStep(this.services, this.pointer, this.location, request);
  }
}

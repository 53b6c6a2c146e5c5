import type { TableAddress } from '../../../contract/tables';
import { hasCode } from '../../../contract/errors';
import type { CommitOutcome } from '../../model/change';
import type { Task } from '../../model/context';
import type { Examination, Inquiry, Patient } from '../../model/doctor';
import type { JsonObject } from '../../model/json';
import { baseName, parentOf } from '../../storage/locations';
import type { TablePointer } from '../catalogs';
import { distrustCaches, readTable } from '../reading';
import type { Services } from '../state';
import { Bench } from './bench';
import { examine } from './examine';
import { publish } from './publish';

export class IcebergPatient implements Patient {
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
  ): Promise<IcebergPatient> {
    const { state, damage } = await readTable(services, pointer, task);
    if (state) return new IcebergPatient(services, pointer, state.loaded.location);
    const file = damage?.data.path;
    if (file === undefined) throw damage ?? new Error('A table without metadata has no damage.');
    return new IcebergPatient(services, pointer, parentOf(parentOf(file)));
  }

  async token(task: Task): Promise<string> {
    try {
      return baseName(await this.pointer.currentLocation(task));
    } catch (error) {
      if (hasCode(error, 'broken-table')) return baseName(error.data.path ?? '');
      throw error;
    }
  }

  examine(inquiry: Inquiry): Promise<Examination> {
    // What a repair has just written, or damage has just taken, must show in the rest of the app too.
    distrustCaches(this.services, this.location);
    return examine(new Bench(this.services, inquiry), this.pointer);
  }

  publish(request: JsonObject): Promise<CommitOutcome> {
    return publish(this.services, this.pointer, this.location, request);
  }
}

import { hasCode } from '../../../contract/errors';
import { hasReadableRows, type DataFile } from '../../model/data-file';
import {
  storedDeletes,
  type EqualityFile,
  type PositionDeletes,
  type StoredDeletes,
} from '../../model/deletes';
import { faultOf } from '../../scan/presence';
import { groupBy } from '../../util/collections';
import { mapBounded } from '../../util/concurrency';
import { pause } from '../../util/pause';
import type { Task } from '../../util/task';
import type { CheckFailures } from './check-failures';
import type { FileFault } from './file-faults';
import type { FileReader } from './file-reader';

type Verdict = Pick<FileFault, 'code' | 'evidence'>;

const torn = (reason: string): Verdict => ({ code: 'delete-file-torn', evidence: [reason] });

/** Judges each set of deletes once, however many data files share it. */
export class DeleteInspector {
  /** By id: whether its content was read too. */
  readonly #judged = new Map<string, boolean>();
  readonly #verdicts = new Map<string, Verdict>();

  constructor(
    private readonly reader: FileReader,
    private readonly obstacles: CheckFailures,
    private readonly task: Task,
  ) {}

  async faults(files: DataFile[], decodes: (file: DataFile) => boolean): Promise<FileFault[]> {
    const due = new Map<string, StoredDeletes>();
    const masked = files.filter(({ deletes }) => deletes.length > 0);
    for (const isRead of [false, true]) {
      await pause(this.task);
      for (const deletes of storedDeletes(isRead ? masked.filter(decodes) : masked)) {
        const wasRead = this.#judged.get(deletes.id);
        if (wasRead === true || wasRead === isRead) continue;
        this.#judged.set(deletes.id, isRead);
        due.set(deletes.id, deletes);
      }
    }
    await this.#judge([...due.values()]);
    const faults: FileFault[] = [];
    for (const file of this.#verdicts.size > 0 ? masked : []) {
      await pause(this.task);
      for (const deletes of storedDeletes([file])) {
        const verdict = this.#verdicts.get(deletes.id);
        const location = deletes.location ?? file.location;
        if (verdict) faults.push({ ...verdict, location, file, deletes });
      }
    }
    return faults;
  }

  async #judge(due: StoredDeletes[]): Promise<void> {
    const equalities: { deletes: EqualityFile; mismatch: string | null }[] = [];
    const condemn = ({ id }: StoredDeletes, mismatch: string | null, reason: string) =>
      this.#verdicts.set(id, torn(mismatch === null ? reason : `It ${mismatch}.`));
    await mapBounded(due, async (deletes) => {
      await pause(this.task);
      const { id, location, fileSize } = deletes;
      let mismatch: string | null = null;
      if (location !== null) {
        const entry = await this.reader.entry(location);
        if (entry === undefined) return;
        if (entry?.kind !== 'file') {
          const evidence = ['Storage has no such file.'];
          this.#verdicts.set(id, { code: 'delete-file-missing', evidence });
          return;
        }
        mismatch = faultOf({ location, size: fileSize }, entry);
      }
      if (mismatch === null && !this.#judged.get(id)) return;
      if (deletes.kind === 'positions') {
        const reason = await this.obstacles.attempt(() => positionsFailure(deletes));
        if (reason) condemn(deletes, mismatch, reason);
      } else if (hasReadableRows(deletes)) equalities.push({ deletes, mismatch });
    });
    const topFields = ({ columns }: EqualityFile) =>
      columns.flatMap((path) => (path.length === 1 ? path : []));
    const columnsOf = ({ deletes }: (typeof equalities)[number]) =>
      JSON.stringify(topFields(deletes).map(({ identity }) => identity));
    for (const alike of groupBy(equalities, columnsOf)) {
      const files = alike.map((each) => ({
        ...each,
        location: each.deletes.location,
        fileFormat: each.deletes.fileFormat,
        constant: () => undefined,
      }));
      const fields = alike[0] ? topFields(alike[0].deletes) : [];
      for (const [{ deletes, mismatch }, { decoded }] of await this.reader.rows(files, fields)) {
        if (!('fault' in decoded)) continue;
        if (decoded.fault === 'torn') condemn(deletes, mismatch, decoded.reason);
        else
          this.#verdicts.set(deletes.id, {
            code: decoded.fault === 'types' ? 'data-file-types' : 'data-file-malformed',
            evidence: [decoded.reason, 'It is a file of equality deletes.'],
          });
      }
    }
  }
}

async function positionsFailure(deletes: PositionDeletes): Promise<string | null> {
  try {
    await deletes.positions();
    return null;
  } catch (error) {
    if (hasCode(error, 'broken-table', 'files-missing')) return error.message;
    throw error;
  }
}

import type { EngineContext } from '../../context';
import { hasReadableRows, isParquet, type DataFile } from '../../model/data-file';
import type { Original } from '../../model/doctor';
import { leavesOf, type Leaf, type Schema } from '../../model/schema';
import type { FooterStatistics } from '../../scan/footer-statistics';
import { faultOf } from '../../scan/presence';
import type { Entry } from '../../storage/storage';
import { mapBounded } from '../../util/concurrency';
import { pause } from '../../util/pause';
import type { Task } from '../../util/task';
import type { CheckFailures } from './check-failures';
import { DeleteInspector } from './delete-inspector';
import {
  isDoubtful,
  nanosecondsFault,
  recordedFault,
  sentencesOf,
  storageFault,
  unfoundFault,
  type FileFault,
} from './file-faults';
import { FileReader, readLocal, type Reading } from './file-reader';
import { holdsForbiddenNulls, partitionFault, requiredFault, showsRowFault } from './row-faults';
import { compareStatistics, contradictionsOf, type WrongStatistic } from './statistics-check';
import type { TableListing } from './table-listing';

/** How much is read, unasked, of files whose statistics are in doubt. */
const MOST_DOUBTED_BYTES = 2 * 2 ** 30;
const FILES_BETWEEN_PAUSES = 32;

/** What the statistics of files that are not decoded are checked against. */
export type StatisticsCheck = 'nothing' | 'themselves' | 'footers';

/** Looks up data and delete files in storage, and decodes the requested or doubtful ones. */
export class FileInspector {
  /** Files whose footers gave cause for doubt, and whose rows were not read. */
  unsettled = 0;
  /** Files of which nothing was read: those in ORC, and those in Avro that were not decoded. */
  unopened = 0;
  readonly #reader: FileReader;
  readonly #deletes: DeleteInspector;
  readonly #leaves: Leaf[];
  #doubtedBytes = 0;

  /** `listed` holds what a listing has already said of files. */
  constructor(
    private readonly context: EngineContext,
    private readonly schema: Schema,
    private readonly obstacles: CheckFailures,
    private readonly task: Task,
    listed?: TableListing,
  ) {
    this.#reader = new FileReader(context, obstacles, task, listed);
    this.#deletes = new DeleteInspector(this.#reader, obstacles, task);
    this.#leaves = leavesOf(schema);
  }

  async faults(
    files: DataFile[],
    decodes: (file: DataFile) => boolean,
    check: StatisticsCheck = 'nothing',
  ): Promise<FileFault[]> {
    const locations = files.map(({ location }) => location);
    const entries = await (check === 'themselves'
      ? this.#reader.entries(locations)
      : mapBounded(locations, (location) => this.#reader.entry(location)));
    const [toDecode, unread]: [DataFile[], DataFile[]] = [[], []];
    for (const [index, file] of files.entries()) {
      const entry = entries[index];
      if (entry?.kind !== 'file') continue;
      if (hasReadableRows(file) && (entry.size !== file.size || decodes(file))) toDecode.push(file);
      else if (isParquet(file)) unread.push(file);
      else this.unopened++;
    }
    const footers = await this.#reader.footers(check === 'footers' ? unread : [], this.schema);
    const faults: FileFault[] = [];
    for (const [index, file] of (check === 'nothing' ? [] : unread).entries()) {
      if (index % FILES_BETWEEN_PAUSES === 0) await pause(this.task);
      const found = this.#unreadFaults(file, footers.get(file));
      if (found) faults.push(...found);
      else toDecode.push(file);
    }
    const readings = await this.#reader.rows(toDecode, this.schema);
    for (const [index, file] of files.entries()) {
      const [entry, reading] = [entries[index], readings.get(file)];
      const fault = entry === undefined ? null : storageFault(file, entry, reading);
      if (fault) faults.push(fault);
      else if (entry && reading)
        faults.push(...(await this.#readFaults(file, entry.size, reading)));
    }
    return faults.concat(await this.#deletes.faults(files, decodes));
  }

  /** Whether the file is known to read, to its last value, and to be the one recorded. */
  async isSound(file: DataFile): Promise<boolean> {
    const before = this.obstacles.count;
    const faults = await this.faults([file], () => true);
    const isBearable = ({ code, doubt, isReadElsewhere }: FileFault) =>
      isReadElsewhere === true || (code === 'data-file-statistics' && !doubt);
    return faults.every(isBearable) && this.obstacles.count === before;
  }

  /** Whether a candidate is the file that metadata describes. */
  async isOriginal(
    { code, file, deletes, location, correction }: FileFault,
    candidate: Pick<Original, 'size' | 'read' | 'localPath'>,
    /** Also by its statistics, for a candidate that was not found by the file's own path. */
    match?: 'strictly',
  ): Promise<boolean> {
    const size = deletes?.fileSize ?? { exactly: file.size };
    const entry: Entry = { kind: 'file', size: candidate.size, modified: 0, tag: '' };
    if (faultOf({ location, size }, entry) !== null) return false;
    if (deletes) {
      const current = await this.#reader.entry(location);
      if (current?.size !== candidate.size) return true;
      return (
        Buffer.compare(await candidate.read(), await this.context.storage.read(location)) !== 0
      );
    }
    if (!isParquet(file)) return true;
    const local = { file, path: await candidate.localPath() };
    const [reading] = await this.context.database.withSession(this.task, (session) =>
      readLocal(session, [local], this.schema),
    );
    if (!reading || 'fault' in reading.decoded) return false;
    const { decoded } = reading;
    if (decoded.rows !== (file.records ?? decoded.rows)) return false;
    if ('mismatch' in decoded || unfoundFault(file, reading.footer))
      return code !== 'data-file-types';
    const isSameSize = correction !== undefined && correction.size === undefined;
    const observed = { records: decoded.rows, columns: decoded.columns };
    // A copy of the very same file would mend nothing.
    if (isSameSize) return compareStatistics(file, observed).length === 0;
    return (
      !match ||
      file.deletes.length > 0 ||
      compareStatistics(file, observed).every(({ harm }) => harm !== 'hides-rows')
    );
  }

  /** Undefined if the rows are to be read. */
  #unreadFaults(file: DataFile, footer: FooterStatistics | null | undefined) {
    const unfound = unfoundFault(file, footer);
    if (unfound) return [unfound];
    const statistics = contradictionsOf(file, this.#leaves);
    const isInDoubt =
      statistics.length > 0 ||
      file.hasNegativeCount === true ||
      (footer !== undefined && isDoubtful(file, footer)) ||
      (!!footer && showsRowFault(file, footer));
    if (isInDoubt && this.#doubtedBytes < MOST_DOUBTED_BYTES) {
      this.#doubtedBytes += file.size;
      return undefined;
    }
    const faults = nanosecondsFault(file, footer);
    if (statistics.length > 0) {
      const [{ location }, evidence] = [file, sentencesOf(statistics)];
      const code = 'data-file-statistics';
      faults.push({ code, location, evidence, file, statistics, isUnmeasured: true });
    } else if (isInDoubt) this.unsettled++;
    return faults;
  }

  async #readFaults(file: DataFile, size: number, { decoded, footer }: Reading) {
    if (!('columns' in decoded)) return [];
    const unfound = unfoundFault(file, footer);
    if (unfound) return [unfound];
    const contents = { records: decoded.rows, columns: decoded.columns };
    let wrong = compareStatistics(file, contents, footer);
    if (wrong.length > 0 && file.deletes.some(({ kind }) => kind === 'positions'))
      wrong = await this.#wrongOfLiveRows(file, footer);
    // A column can be made required once its nulls are deleted, and the file still holds those.
    const hasNulls = contents.columns.some(holdsForbiddenNulls);
    const live =
      hasNulls && file.deletes.length > 0
        ? await this.#reader.liveColumns(file, this.schema)
        : contents.columns;
    return [
      ...recordedFault(file, { size, contents, footer, wrong }),
      ...nanosecondsFault(file, footer),
      ...requiredFault(file, live),
      ...partitionFault(file, contents.columns),
    ];
  }

  /** Delta's statistics may leave out the rows that a deletion vector removes. */
  async #wrongOfLiveRows(file: DataFile, footer?: FooterStatistics): Promise<WrongStatistic[]> {
    const live = await this.#reader.liveRows(file, this.schema);
    return live && 'columns' in live
      ? compareStatistics(file, { records: live.rows, columns: live.columns }, footer)
      : [];
  }
}

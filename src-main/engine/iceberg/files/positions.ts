import { setImmediate } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { decodePositions, unframe } from '../../codecs/roaring';
import type { EngineContext } from '../../context';
import type { Session } from '../../duckdb/session';
import { itemsOf } from '../../duckdb/values';
import { isCorrupt, reasonOf } from '../../scan/corruption';
import { parquetPaths } from '../../scan/presence';
import { inBatch } from '../../storage/storage';
import { sortedTogether } from '../../util/collections';
import { InFlight } from '../../util/in-flight';
import { UNATTENDED } from '../../util/task';
import { damaged, readTableFile } from '../damage';
import type { ContentFile } from '../manifests/layout';

const CACHED_BYTES = 128 * 2 ** 20;
/** A query costs far more time and memory than a small file, so such files share one. */
const SMALL_FILE_BYTES = 2 ** 16;
/** A data file's positions come in parts, since all of them may be past the limit on one row. */
const PART_ROWS = 2 ** 20;

/** By the data file's path as the writer recorded it, which a move leaves alone. */
type PositionsByFile = Map<string, Float64Array>;

interface Wanted {
  location: string;
  file: ContentFile;
}

function sizeOf(positions: PositionsByFile): number {
  return [...positions].reduce((total, [path, rows]) => total + path.length + rows.byteLength, 1);
}

/** Reads the rows that position delete files and deletion vectors remove. */
export class PositionReader {
  /** One delete file often serves every data file of a partition. */
  readonly #files = new LRUCache<string, PositionsByFile>({
    maxSize: CACHED_BYTES,
    sizeCalculation: sizeOf,
  });

  /** A scan asks for the deletes of several data files at once. */
  readonly #underWay = new InFlight<PositionsByFile>();

  /** The small files that will be read together, once their callers have had a turn. */
  #next: { files: Wanted[]; read: Promise<PositionsByFile[] | undefined> } | undefined;

  constructor(private readonly context: EngineContext) {}

  vector(location: string, file: ContentFile): Promise<Float64Array> {
    const range = { offset: file.content_offset ?? 0, length: file.content_size_in_bytes ?? 0 };
    return readTableFile(
      this.context.storage,
      { kind: 'deletion vector in', location, range },
      (frame) => decodePositions(unframe(frame), file.record_count),
    );
  }

  async inParquet(location: string, file: ContentFile, dataPath: string): Promise<Float64Array> {
    const positions = this.#files.get(location) ?? (await this.#readOnce(location, file));
    return positions.get(dataPath) ?? new Float64Array();
  }

  /** The data files that a position delete file names, as it spells them. */
  async targets(location: string, file: ContentFile): Promise<string[]> {
    return [...(this.#files.get(location) ?? (await this.#readOnce(location, file))).keys()];
  }

  #readOnce(location: string, file: ContentFile): Promise<PositionsByFile> {
    return this.#underWay.share(location, async () => {
      const wanted = { location, file };
      const positions = (await this.#readWithOthers(wanted)) ?? (await this.#readAlone(wanted));
      this.#files.set(location, positions);
      return positions;
    });
  }

  /** Undefined if it must be read alone, which also shows which file is at fault. */
  async #readWithOthers(wanted: Wanted): Promise<PositionsByFile | undefined> {
    if (wanted.file.file_size_in_bytes > SMALL_FILE_BYTES) return undefined;
    if (!this.#next) {
      const files: Wanted[] = [];
      const read = setImmediate().then(() => {
        this.#next = undefined;
        return files.length > 1 ? this.#read(files).catch(() => undefined) : undefined;
      });
      this.#next = { files, read };
    }
    const place = this.#next.files.push(wanted) - 1;
    return (await this.#next.read)?.[place];
  }

  async #read(wanted: Wanted[]): Promise<PositionsByFile[]> {
    const { database, storage } = this.context;
    const files = wanted.map(({ location, file }) => ({
      location,
      fileFormat: file.file_format,
      size: file.file_size_in_bytes,
      records: file.record_count,
    }));
    const parts = wanted.map(() => new Map<string, Float64Array[]>());
    const query = async (session: Session) => {
      const paths = await parquetPaths(session, storage, files);
      const { batches } = await session.stream(`
        SELECT file_index, CAST(file_path AS VARCHAR), list(CAST(pos AS DOUBLE)),
          typeof(any_value(file_path)) = 'VARCHAR' AND typeof(any_value(pos)) = 'BIGINT'
        FROM read_parquet(${await session.parquetList(paths)}, hive_partitioning = false)
        GROUP BY 1, 2, floor(CAST(pos AS DOUBLE) / ${PART_ROWS})`);
      for await (const rows of batches) {
        for (const [place, dataPath, positions, isUsual] of rows) {
          if (!isUsual && wanted.length > 1)
            throw new Error("DuckDB has cast them to the first file's types.");
          const [byFile, path] = [parts[Number(place)], dataPath as string];
          const part = Float64Array.from(itemsOf(positions), Number);
          byFile?.set(path, [...(byFile.get(path) ?? []), part]);
        }
      }
    };
    await inBatch(storage, () => database.withSession(UNATTENDED, query));
    return parts.map(
      (byFile) => new Map([...byFile].map(([path, some]) => [path, sortedTogether(some)])),
    );
  }

  async #readAlone(wanted: Wanted): Promise<PositionsByFile> {
    const [{ storage }, { location }] = [this.context, wanted];
    try {
      return (await this.#read([wanted]))[0] as PositionsByFile;
    } catch (error) {
      const reason = reasonOf(error, location);
      // A DuckDB binder error means that the file lacks the `file_path` or `pos` column.
      const isDamaged =
        reason.startsWith('Binder') ||
        (await isCorrupt(await storage.localPath(location), reason, UNATTENDED));
      if (!isDamaged) throw error;
      throw damaged('position delete file', location, 'it is corrupt', error);
    }
  }
}

import { DuckDBListValue } from '@duckdb/node-api';
import { LRUCache } from 'lru-cache';
import { decodePositions, unframe } from '../../codecs/roaring';
import type { EngineContext } from '../../context';
import { isCorrupt, reasonOf } from '../../scan/corruption';
import { parquetPaths } from '../../scan/presence';
import { InFlight } from '../../util/in-flight';
import { UNATTENDED } from '../../util/task';
import { damaged, readTableFile } from '../damage';
import type { ContentFile } from '../manifests/layout';

const CACHED_BYTES = 128 * 2 ** 20;

/** By the data file's path as the writer recorded it, which a move leaves alone. */
type PositionsByFile = Map<string, Float64Array>;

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
      const positions = await this.#read(location, file);
      this.#files.set(location, positions);
      return positions;
    });
  }

  async #read(location: string, file: ContentFile): Promise<PositionsByFile> {
    const { database, storage } = this.context;
    const { file_format: fileFormat, file_size_in_bytes: size, record_count: records } = file;
    try {
      const rows = await database.withSession(UNATTENDED, async (session) => {
        const paths = await parquetPaths(session, storage, [
          { location, fileFormat, size, records },
        ]);
        return session.rows(`
          SELECT CAST(file_path AS VARCHAR), list(CAST(pos AS DOUBLE))
          FROM read_parquet(${await session.parquetList(paths)}, hive_partitioning = false)
          GROUP BY file_path`);
      });
      return new Map(
        rows.map(([dataPath, positions]) => [
          dataPath as string,
          Float64Array.from(
            positions instanceof DuckDBListValue ? positions.items : [],
            Number,
          ).sort(),
        ]),
      );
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

import { orElse } from '../../../contract/errors';
import type { Session } from '../../duckdb/session';
import { FILE_COLUMN } from '../../duckdb/sql';
import { scan } from '../../scan/scan';
import { mapBounded } from '../../util/concurrency';
import { DeltaFile } from '../data-file';
import type { DeltaDefinition } from '../definition';
import type { Add } from '../log/actions';
import type { LogSurvey } from './survey';

/** Beyond this, only a deep check compares rows. */
const BYTES_TO_COMPARE = 2 ** 31;

/** The older files whose rows also occur in some newer files, as after a rewrite. */
export interface RowOverlap {
  sources: Add[];
  /** Rows of the newer files that no source has. */
  fresh: number;
  /** Rows of the sources that no newer file has. */
  dropped: number;
  /** Whether each shared row is unique in the older files. If not, a match may be chance. */
  isTelling: boolean;
  /** Whether the newer files hold exactly the rows of several older ones. */
  isCompaction?: boolean;
}

/** Compares the rows of data files, by hash. */
export class RowComparison {
  constructor(
    private readonly survey: LogSurvey,
    private readonly definition: DeltaDefinition,
  ) {}

  partitionOf(add: Add): string {
    return JSON.stringify(this.#view(add).partition());
  }

  /** The files that exist in storage at their recorded size. */
  async present(adds: Add[]): Promise<Add[]> {
    const { storage } = this.survey.context;
    const entries = await mapBounded(adds, (add) => storage.stat(this.survey.locationOf(add)));
    return adds.filter((add, index) => entries[index]?.size === add.size);
  }

  inPartitionsOf(adds: Add[], others: Add[]): Add[] {
    const partitions = new Set(others.map((add) => this.partitionOf(add)));
    return adds.filter((add) => partitions.has(this.partitionOf(add)));
  }

  /** Null if there is too much to read, or something that cannot be read. */
  async overlap(newer: Add[], candidates: Add[]): Promise<RowOverlap | null> {
    const older = await this.present(this.inPartitionsOf(candidates, newer));
    if (older.length === 0) return { sources: [], fresh: 0, dropped: 0, isTelling: true };
    return this.#comparing([...newer, ...older], async (session) => {
      const [mine, theirs] = [
        await this.#hashes(session, newer),
        await this.#hashes(session, older),
      ];
      const sharing = `SELECT DISTINCT file FROM ${theirs} WHERE h IN (SELECT h FROM ${mine})`;
      const [[fresh, dropped, most] = []] = await session.rows(`
        SELECT sum(greatest(a - b, 0)), sum(greatest(b - a, 0)), max(b) FILTER (a > 0) FROM (
          SELECT count(*) FILTER (is_new) AS a, count(*) FILTER (NOT is_new) AS b FROM (
            SELECT h, true AS is_new FROM ${mine}
            UNION ALL SELECT h, false FROM ${theirs} WHERE file IN (${sharing})) GROUP BY h)`);
      const indexes = new Set((await session.rows(sharing)).map(([file]) => Number(file)));
      const sources = older.filter((_, index) => indexes.has(index));
      return {
        sources,
        fresh: Number(fresh),
        dropped: Number(dropped),
        isTelling: Number(most) <= 1,
        isCompaction: Number(fresh) === 0 && Number(dropped) === 0 && sources.length > 1,
      };
    });
  }

  /** Of files given oldest first, those whose rows a later file repeats: a retry or a rewrite. */
  async superseded(adds: Add[]): Promise<Add[]> {
    if (adds.length < 2) return [];
    const pairs = await this.#comparing(adds, async (session) => {
      const rows = await this.#hashes(session, adds);
      return session.rows(`
        WITH sizes AS (SELECT file, count(*) AS n FROM ${rows} GROUP BY file HAVING n = count(DISTINCT h)),
          keyed AS (FROM ${rows} JOIN sizes USING (file))
        SELECT a.file FROM keyed a JOIN keyed b ON a.h = b.h AND a.file < b.file
        GROUP BY a.file, b.file, a.n, b.n HAVING count(*) = least(a.n, b.n)`);
    });
    const indexes = new Set(pairs?.map(([file]) => Number(file)));
    return adds.filter((_, index) => indexes.has(index));
  }

  async #comparing<T>(adds: Add[], work: (session: Session) => Promise<T>): Promise<T | null> {
    const { deep, task } = this.survey.examineOptions;
    if (!deep && adds.reduce((total, { size }) => total + size, 0) > BYTES_TO_COMPARE) return null;
    return this.survey.context.database
      .withSession(task, work)
      .catch(orElse(null, 'query-failed', 'broken-table', 'files-missing', 'unsupported'));
  }

  async #hashes(session: Session, adds: Add[]): Promise<string> {
    const files = adds.map((add) => this.#view(add));
    const { sql, columns } = await scan(
      session,
      this.survey.context.storage,
      files,
      this.definition.schema,
    );
    const name = session.freshName('hashes');
    // The hash has 128 bits, since one false match would remove a file from the table.
    const hash = `md5_number(CAST(row(${columns.join(', ')}) AS VARCHAR))`;
    await session.run(
      `CREATE TEMP TABLE ${name} AS SELECT ${FILE_COLUMN} AS file, ${hash} AS h FROM (${sql})`,
    );
    return name;
  }

  #view(add: Add): DeltaFile {
    return new DeltaFile(this.survey.log, this.definition, add);
  }
}

import { orElse } from '../../../contract/errors';
import type { Session } from '../../duckdb/session';
import { FILE_COLUMN } from '../../duckdb/sql';
import type { Field } from '../../model/schema';
import { scan } from '../../scan/scan';
import { sumOf } from '../../util/collections';
import { mapBounded } from '../../util/concurrency';
import { DeltaFile } from '../data-file';
import type { DeltaDefinition } from '../definition';
import type { Add } from '../log/actions';
import type { LogSurvey } from './survey';

/** Beyond this, only a deep check compares rows. */
const BYTES_TO_COMPARE = 2 ** 31;
const BYTES_TO_COMPARE_WHOLE = 2 ** 27;
const KEYS_TO_TRY = 12;
const KEY_TYPE = /^(?:byte|short|int|long|decimal|string|binary|date|timestamp)$/;

/** An older file, and what some newer files hold of its rows. */
export interface Source {
  add: Add;
  /** Rows that they repeat. */
  copied: number;
  /** Other rows, whose key they have with new values, or that a change file names. */
  changed: number;
  /** Rows of which they show nothing. */
  dropped: number;
}

/** How the rows of some newer files relate to those of older ones. */
export interface RowOverlap {
  /** The older files that have copied rows, or whose rows are all changed. */
  sources: Source[];
  /** Rows of the newer files that no source has. */
  fresh: number;
  /** Whether each copied row is unique in the older files. If not, a match may be chance. */
  isTelling: boolean;
  /** Whether every row is as often in the sources as in the newer files. */
  isExact: boolean;
  /** The column that is unique on both sides, and by which changed rows were found. */
  key?: string;
  /** Whether there is such a column, and it shows that no older row has been changed. */
  isAllNew?: boolean;
}

const bytesOf = (adds: Add[]) => sumOf(adds, ({ size }) => size);

/** Of the columns that are unique on both sides, the one that finds the most changed rows. */
async function bestKey(
  session: Session,
  newer: string,
  older: string,
  keys: number,
): Promise<{ key: number; found: number } | undefined> {
  let best: { key: number; found: number } | undefined;
  for (let key = 0; key < keys; key++) {
    const isUnique = (rows: string) => `(SELECT count(DISTINCT k${key}) = count(*) FROM ${rows})`;
    const [[unique] = []] = await session.rows(`SELECT ${isUnique(newer)} AND ${isUnique(older)}`);
    if (unique !== true) continue;
    const found = await session.count(
      `FROM ${older} o JOIN ${newer} n ON o.k${key} = n.k${key} AND o.h <> n.h`,
    );
    if (found > (best?.found ?? -1)) best = { key, found };
  }
  return best;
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
  async overlap(
    newer: Add[],
    candidates: Add[],
    changeFiles: Add[] = [],
  ): Promise<RowOverlap | null> {
    const written = [...newer, ...changeFiles];
    // An update can move rows to another partition, so a small table is compared whole.
    const isSmall = bytesOf([...written, ...candidates]) <= BYTES_TO_COMPARE_WHOLE;
    const older =
      written.length === 0
        ? []
        : await this.present(isSmall ? candidates : this.inPartitionsOf(candidates, written));
    if (older.length === 0) return { sources: [], fresh: 0, isTelling: true, isExact: false };
    return this.#comparing([...written, ...older], async (session) => {
      const mine = await this.#hashes(session, newer);
      const theirs = await this.#hashes(session, older);
      const named = await this.#hashes(session, changeFiles);
      const { key, found } = (await bestKey(session, mine, theirs, this.#keys.length)) ?? {};
      const isCopied = `h IN (SELECT h FROM ${mine})`;
      const isRekeyed = key === undefined ? 'false' : `k${key} IN (SELECT k${key} FROM ${mine})`;
      const counts = await session.rows(`
        SELECT file, count(*), count(*) FILTER (is_copied), count(*) FILTER (is_changed AND NOT is_copied)
        FROM (SELECT file, ${isCopied} AS is_copied, ${isRekeyed} OR h IN (SELECT h FROM ${named}) AS is_changed FROM ${theirs})
        GROUP BY file ORDER BY file`);
      const sources = counts.flatMap((row) => {
        const [file = 0, rows = 0, copied = 0, changed = 0] = row.map(Number);
        const add = older[file];
        return add && (copied > 0 || changed === rows)
          ? { add, copied, changed, dropped: rows - copied - changed }
          : [];
      });
      const [[fresh, lacking, most] = []] = await session.rows(`
        SELECT sum(greatest(a - b, 0)), sum(greatest(b - a, 0)) FILTER (a > 0), max(b) FILTER (a > 0) FROM (
          SELECT count(*) FILTER (is_new) AS a, count(*) FILTER (NOT is_new) AS b FROM (
            SELECT h, true AS is_new FROM ${mine} UNION ALL SELECT h, false FROM ${theirs}) GROUP BY h)`);
      const isAllCopied = sources.every(({ changed, dropped }) => changed + dropped === 0);
      return {
        sources,
        fresh: Number(fresh),
        isTelling: Number(most) <= 1,
        isExact: isAllCopied && Number(fresh) === 0 && Number(lacking) === 0,
        key: key === undefined ? undefined : this.#keys[key]?.name,
        isAllNew: found === 0,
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

  /** The columns that could tell rows apart. */
  get #keys(): Field[] {
    const { schema, partitionFields } = this.definition;
    return schema
      .filter((field) => KEY_TYPE.test(field.type.kind) && !partitionFields.includes(field))
      .slice(0, KEYS_TO_TRY);
  }

  async #comparing<T>(adds: Add[], work: (session: Session) => Promise<T>): Promise<T | null> {
    const { deep, task } = this.survey.examineOptions;
    if (!deep && bytesOf(adds) > BYTES_TO_COMPARE) return null;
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
    const keys = this.#keys.map((field, index) => {
      const column = columns[this.definition.schema.indexOf(field)] ?? '';
      return `, CASE WHEN ${column} IS NOT NULL THEN hash(${column}) END AS k${index}`;
    });
    await session.run(
      `CREATE TEMP TABLE ${name} AS SELECT ${FILE_COLUMN} AS file, ${hash} AS h${keys.join('')} FROM (${sql})`,
    );
    return name;
  }

  #view(add: Add): DeltaFile {
    return new DeltaFile(this.survey.log, this.definition, add);
  }
}

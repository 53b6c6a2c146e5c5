import { commitDeletes, equalityDeletes, positionDeletes } from '../engine/iceberg/delete-files';
import { evolving } from './evolving';

/** A random history of a real table, and the rows that each version on its line should hold. */

/** By the column's first name. A value is the text that the grid shows. */
export type ModelRow = Record<string, string | null>;

export interface ModelVersion {
  version: string;
  rows: ModelRow[];
  /** The first names of the columns that it has. */
  columns: string[];
}

const DDL = 'id BIGINT, x DOUBLE, s STRUCT<a: INT>, note STRING, old INT';
const DELTA = { 'delta.columnMapping.mode': 'name', 'delta.checkpointInterval': '4' };
export const HISTORY_KINDS = {
  Delta: ['delta', { partitioning: ['note'], properties: DELTA }],
  'Delta with vectors': [
    'delta',
    { properties: { ...DELTA, 'delta.enableDeletionVectors': 'true' } },
  ],
  Iceberg: ['iceberg', {}],
};

export class RandomHistory {
  versions: ModelVersion[] = [];
  rows: ModelRow[] = [];
  columns = ['id', 'x', 's', 'note', 'old'];
  /** The present name of the column that was first called `x`. */
  x = 'x';
  readonly story: string[] = [];
  #state: number;
  /** A restore goes back no further, since the formats differ in what it does to the schema. */
  #restorable = 0;

  private constructor(
    readonly table,
    readonly format: string,
    seed: number,
  ) {
    this.#state = Math.imul(seed, 2654435761);
  }

  static async play(kind: keyof typeof HISTORY_KINDS, seed: number) {
    const [format, layout] = HISTORY_KINDS[kind];
    const history = new RandomHistory(await evolving(format, DDL, layout), format, seed);
    if (format === 'delta') await history.#record();
    const steps = Object.entries({
      ...history.#common,
      ...(format === 'iceberg' && history.#iceberg),
    });
    const shuffled = [...steps, ...steps.slice(0, 3)]
      .map((step) => ({ step, at: history.below(1000) }))
      .sort((a, b) => a.at - b.at);
    for (const [name, run] of [steps[0], steps[0], ...shuffled.map(({ step }) => step)]) {
      history.story.push(name);
      await run();
    }
    return history;
  }

  below(limit: number): number {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.#state / 2 ** 32) * limit);
  }

  pick<T>(items: T[]): T {
    return items[this.below(items.length)];
  }

  #someId = () => this.pick(this.rows)?.id ?? '1';

  async #record() {
    const { version } = await this.table.call('table.status');
    if (version !== this.versions.at(-1)?.version)
      this.versions.push({ version, rows: this.rows, columns: this.columns });
  }

  async #apply(intent, rows = this.rows) {
    await this.table.apply(intent).catch((error) => {
      if (error.code !== 'nothing-to-change') throw error;
    });
    this.rows = rows;
    await this.#record();
  }

  async #alter(clause: string, columns = this.columns) {
    await this.table.alter(clause);
    this.columns = columns;
    await this.#record();
    this.#restorable = this.versions.length - (this.format === 'delta' ? 1 : 0);
  }

  #update(set: string, change: ModelRow) {
    const [id, other] = [this.#someId(), this.#someId()];
    const rows = this.rows.map((row) =>
      [id, other].includes(row.id) ? { ...row, ...change } : row,
    );
    return this.#apply({ kind: 'update', set: [set], where: `id IN (${id}, ${other})` }, rows);
  }

  #fresh() {
    const made = Array.from({ length: 5 }, () => {
      const [id, x] = [
        this.pick([this.below(12), this.below(40), null]),
        this.pick([null, NaN, 1.5, -2.5]),
      ];
      const [a, note] = [this.pick([null, 1, 2]), this.pick([null, 'a', 'b'])];
      const old = this.columns.includes('old') ? { old: this.below(3) } : {};
      const text = (value) => (value === null ? null : String(value));
      return {
        input: { id, [this.x]: x, s: { a }, note, ...old },
        row: {
          id: text(id),
          x: text(x),
          s: `{"a":${a}}`,
          note,
          old: text(old.old ?? null),
          later: null,
        },
      };
    });
    return [...made, made[0]];
  }

  readonly #common = {
    append: async () => {
      const fresh = this.#fresh();
      await this.table.append(fresh.map(({ input }) => input));
      this.rows = [...this.rows, ...fresh.map(({ row }) => row)];
      await this.#record();
    },
    update: () => {
      const x = this.pick(['NaN', '1000.5', null]);
      return this.#update(`${this.x} = CAST(${x && `'${x}'`} AS DOUBLE)`, { x });
    },
    delete: () => {
      const id = this.#someId();
      return this.#apply(
        { kind: 'delete', where: `id = ${id}` },
        this.rows.filter((row) => row.id !== id),
      );
    },
    updateNested: () => this.#update('s.a = 9', { s: '{"a":9}' }),
    optimize: () => this.#apply({ kind: 'optimize' }),
    rename: async () => {
      await this.#alter('RENAME COLUMN x TO amount');
      this.x = 'amount';
    },
    add: async () => {
      await this.#alter('ADD COLUMN later INT', [...this.columns, 'later']);
      await this.#update('later = 5', { later: '5' });
    },
    drop: async () => {
      await this.#update('old = 7', { old: '7' });
      await this.#alter(
        'DROP COLUMN old',
        this.columns.filter((name) => name !== 'old'),
      );
    },
    restore: async () => {
      const target = this.pick(this.versions.slice(this.#restorable, -1).slice(-3));
      if (!target) return;
      // An Iceberg restore is a rollback, which takes the later snapshots out of the line.
      if (this.format === 'iceberg') this.versions.length = this.versions.indexOf(target) + 1;
      await this.#apply({ kind: 'restore', to: target.version }, target.rows);
    },
  };

  readonly #iceberg = {
    equalityDelete: async () => {
      const [{ made }, id] = [this.table, this.pick(this.rows)?.id ?? null];
      const file = await equalityDeletes(made, `SELECT ${id}::BIGINT AS id`, { id: 1 });
      await commitDeletes(made, [file]);
      this.rows = this.rows.filter((row) => row.id !== id);
      await this.#record();
    },
    positionDelete: async () => {
      const { made } = this.table;
      const fresh = this.#fresh();
      const known = new Set((await made.files()).map(({ location }) => location));
      await this.table.append(fresh.map(({ input }) => input));
      const kept = this.rows;
      this.rows = [...kept, ...fresh.map(({ row }) => row)];
      await this.#record();
      const file = (await made.files()).find(({ location }) => !known.has(location));
      await commitDeletes(made, [
        await positionDeletes(made, [
          [file, 0],
          [file, 2],
        ]),
      ]);
      this.rows = [...kept, ...fresh.filter((_, at) => at !== 0 && at !== 2).map(({ row }) => row)];
      await this.#record();
    },
    branch: async () => {
      await this.table.made.createRef('branch', 'side');
      await this.table.made.append(
        this.#fresh().map(({ input }) => input),
        'side',
      );
    },
  };
}

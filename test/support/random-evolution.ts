import { expect } from 'vitest';

export const EVOLVING_DDL =
  'id int, a int, b string, s struct<a: float, b: decimal(6,2)>, l array<struct<a: int, b: string>>';
const NAMES = ['a', 'b', 'c', 'd'];
const TYPES = ['int', 'float', 'decimal(6,2)', 'string'];
const WIDER = { int: 'bigint', float: 'double', 'decimal(6,2)': 'decimal(12,2)' };

/**
 * Random edits and appends, beside a model of what they should leave. The model keeps each value
 * with the column object that it was written to, and knows nothing of ids or files.
 */
export class RandomEvolution {
  /** What each step did, for a failure's message. */
  readonly log: string[] = [];
  readonly #struct = (prefix, columns) => ({
    prefix,
    columns: Object.entries(columns).map(([name, type]) => ({ name, type, values: new Map() })),
    dropped: [],
  });
  readonly #structs = [
    this.#struct('', { a: 'int', b: 'string' }),
    this.#struct('s.', { a: 'float', b: 'decimal(6,2)' }),
    this.#struct('l.element.', { a: 'int', b: 'string' }),
  ];
  #rows = 0;

  constructor(
    private readonly table,
    private seed: number,
  ) {}

  get expected() {
    return Array.from({ length: this.#rows }, (_, id) => this.#row(id));
  }

  /** Makes one commit. */
  async step() {
    if (this.#rows === 0 || this.#below(3) === 0) return this.#append();
    const clauses = Array.from({ length: 1 + this.#below(3) }, () => this.#edit()).flat();
    // The comment keeps edits that cancel out from being no change at all.
    clauses.push(`ALTER COLUMN id COMMENT 'step ${this.log.length}'`);
    this.log.push(clauses.join('; '));
    expect(await this.table.alter(...clauses), this.log.join('\n')).toMatchObject({
      outcome: 'committed',
    });
  }

  #below(limit) {
    this.seed = (this.seed * 48_271 + 11) % 2_147_483_647;
    return Math.floor(this.seed / 64) % limit;
  }

  #pick(items) {
    return items[this.#below(items.length || 1)];
  }

  #row(id) {
    const [top, s, item] = this.#structs.map(({ columns }) =>
      Object.fromEntries(columns.map(({ name, values }) => [name, values.get(id) ?? null])),
    );
    return { id, ...top, s, l: [item] };
  }

  async #append() {
    const ids = [this.#rows++, this.#rows++];
    for (const { type, values } of this.#structs.flatMap(({ columns }) => columns)) {
      for (const id of ids) {
        const number = type === 'bigint' ? 2 ** 40 + id : this.#below(900) + 1;
        const value = type === 'string' ? `v${number}` : /int/.test(type) ? number : number / 4;
        values.set(id, this.#below(6) === 0 ? null : value);
      }
    }
    this.log.push('append');
    await this.table.append(ids.map((id) => this.#row(id)));
  }

  #edit() {
    const { prefix, columns, dropped } = this.#pick(this.#structs);
    const column = this.#pick(columns);
    const path = prefix + column.name;
    const free = this.#pick(NAMES.filter((name) => !columns.some((other) => other.name === name)));
    const add = (name) => {
      columns.push({ name, type: this.#pick(TYPES), values: new Map() });
      return `ADD COLUMN ${prefix}${name} ${columns.at(-1).type}`;
    };
    const drop = () => {
      columns.splice(columns.indexOf(column), 1);
      dropped.push({ column, step: this.log.length });
      return `DROP COLUMN ${path}`;
    };
    const kind = this.#pick(['add', 'drop', 'reuse', 'rename', 'widen', 'move', 'restore']);
    if (kind === 'add' && free) return add(free);
    if (kind === 'drop' && columns.length > 2) return drop();
    if (kind === 'reuse' && columns.length > 1 && column.values.size > 0)
      return [drop(), add(column.name)];
    if (kind === 'rename' && free) return `RENAME COLUMN ${path} TO ${(column.name = free)}`;
    if (kind === 'widen' && WIDER[column.type])
      return `ALTER COLUMN ${path} TYPE ${(column.type = WIDER[column.type])}`;
    if (
      kind === 'restore' &&
      free &&
      dropped.length === 1 &&
      this.#isRestorable(prefix, dropped[0])
    ) {
      const { column: old } = dropped.pop();
      const clause = `RESTORE COLUMN ${prefix}${old.name} AS ${free}`;
      columns.push(Object.assign(old, { name: free }));
      return clause;
    }
    return `ALTER COLUMN ${path} FIRST`;
  }

  /** Only where its name and type at the drop are those that the table's history has. */
  #isRestorable(prefix, { column, step }) {
    const mentions = this.log[step]?.split('; ').filter((clause) => clause.includes(column.name));
    return column.values.size > 0 && mentions?.join() === `DROP COLUMN ${prefix}${column.name}`;
  }
}

import { invalidInput } from '../../../contract/errors';
import type { IntentOf } from '../../../contract/intents';
import type { ConflictChoice, ConflictCounts } from '../../../contract/row-undo';
import { columnSql, FILE_COLUMN, ROW_COLUMN } from '../../duckdb/sql';
import type { Field } from '../../model/schema';
import { sumOf } from '../../util/collections';
import { ID_COLUMN } from '../../writer/lineage';
import { sha256 } from '../plans/plan-document';
import { requireColumn } from '../requirements';
import type { Edits } from '../writing/matched-rows';
import type { Comparison } from './compared-rows';
import { allEqual, type RowReader } from './row-reader';

export type Choices = Pick<IntentOf<'revert'>, 'onConflict' | 'columns' | 'cells'>;

/** Where a conflict can arise: in a column, or with `null` in a row that cannot be traced. */
export type Subject = Field | null;

export interface Tally extends ConflictCounts {
  conflicts: (ConflictCounts & { subject: Subject; overridden: number })[];
  /** The columns in which old values return to rows that stay. */
  cells: { field: Field; count: number }[];
  returning: number;
  leaving: number;
  deletedSince: number;
  loadedAgain: number;
  /** The returning rows whose old row id a row that stays has. */
  renumbered: number;
}

const CELL_ID = /^([0-9a-f]{12})-([0-9a-f]{6})$/;
const RETURNS = 'has_b AND NOT has_a AND NOT has_n';

const suffixOf = (subject: Subject) => sha256(subject?.identity ?? '').slice(0, 6);
export const cellId = (label: string, subject: Subject) => `${label}-${suffixOf(subject)}`;

/** The three-way merge, as SQL over the compared rows. */
export class MergeRules {
  readonly subjects: Subject[];
  /** A generated column follows its inputs, so it is neither merged nor in conflict. */
  readonly #merged: Field[];
  readonly #byColumn: Map<Subject, ConflictChoice>;

  constructor(
    private readonly reader: RowReader,
    private readonly rows: string,
    private readonly comparison: Comparison,
    private readonly choices: Choices = {},
  ) {
    const { schema, planning } = reader;
    const { base } = planning;
    const generated = base.refusals.append
      ? []
      : [...base.layout().writeConstraints.generated.keys()].map(({ identity }) => identity);
    this.#merged = schema.filter(({ identity }) => !generated.includes(identity));
    this.subjects = comparison.key ? this.#merged : [null];
    this.#byColumn = new Map(
      Object.entries(choices.columns ?? {}).map(([name, choice]) => [
        requireColumn(schema, name),
        choice,
      ]),
    );
  }

  isConflict(subject: Subject): string {
    if (!subject) return '(has_a AND NOT has_n)';
    const differ = (left: string, right: string) => `NOT ${this.#same(subject, left, right)}`;
    const isIdentifying = this.comparison.identifying.includes(subject);
    return `(has_n AND CASE
      WHEN has_b AND has_a THEN ${differ('b', 'a')} AND ${differ('n', 'a')} AND ${differ('n', 'b')}
      WHEN has_a THEN ${differ('n', 'a')}
      ELSE ${isIdentifying ? differ('n', 'b') : 'false'} END)`;
  }

  /** What is chosen for a conflict, or null. */
  choice(subject: Subject): string {
    const { onConflict = 'refuse' } = this.choices;
    const general = this.#byColumn.get(subject) ?? (onConflict === 'refuse' ? null : onConflict);
    const fallback = general ? `'${general}'` : 'CAST(NULL AS VARCHAR)';
    const branches = (['keep', 'override'] as const).flatMap((choice) => {
      const labels = this.#labels(subject, choice).map((label) => `'${label}'`);
      return labels.length > 0 ? [`WHEN label IN (${labels.join(', ')}) THEN '${choice}'`] : [];
    });
    return branches.length > 0 ? `CASE ${branches.join(' ')} ELSE ${fallback} END` : fallback;
  }

  async tally(): Promise<Tally> {
    await this.#requireKnownCells();
    const counted = async (conditions: string[]) => {
      const counts = conditions.map((condition) => `count(CASE WHEN ${condition} THEN 1 END)`);
      const sql = `SELECT ${[...counts, 0].join(', ')} FROM ${this.rows}`;
      return ((await this.reader.session.rows(sql))[0] ?? []).map(Number);
    };
    const { subjects, comparison } = this;
    const ofConflicts = (test: (subject: Subject) => string) =>
      counted(subjects.map((subject) => `${this.isConflict(subject)} AND ${test(subject)}`));
    const totals = await ofConflicts(() => 'true');
    const isAny = totals.some(Boolean);
    const open = isAny ? await ofConflicts((subject) => `${this.choice(subject)} IS NULL`) : [];
    const overridden = isAny ? await ofConflicts((subject) => this.#isOverridden(subject)) : [];
    const conflicts = subjects
      .map((subject, index) => ({
        subject,
        total: totals[index] ?? 0,
        open: open[index] ?? 0,
        overridden: overridden[index] ?? 0,
      }))
      .filter(({ total }) => total > 0);
    const [returning = 0, leaving = 0, deletedSince = 0, loadedAgain = 0, renumbered = 0, ...set] =
      await counted([
        RETURNS,
        this.#leaves(),
        comparison.key ? 'has_a AND NOT has_n' : 'false',
        'has_b AND NOT has_a AND has_n',
        this.#isIdTaken(),
        ...this.#merged.map((field) => this.#takesOld(field)),
      ]);
    return {
      ...{ conflicts, returning, leaving, deletedSince, loadedAgain, renumbered },
      total: sumOf(conflicts, ({ total }) => total),
      open: sumOf(conflicts, (one) => one.open),
      cells: this.#merged
        .map((field, index) => ({ field, count: set[index] ?? 0 }))
        .filter(({ count }) => count > 0),
    };
  }

  /** `assigned` are the columns in which some old value returns. */
  edits(assigned: Field[]): Edits {
    const { reader, rows } = this;
    const { schema } = reader;
    const place = `CAST(file AS INTEGER) AS ${FILE_COLUMN}, pos AS ${ROW_COLUMN}`;
    const select = (value: (field: Field) => string) =>
      schema.map((field) => `${value(field)} AS ${columnSql(schema, [field])}`).join(', ');
    const merged = select((field) => {
      const [old, now] = [reader.column(field, 'b'), reader.column(field, 'n')];
      return assigned.includes(field)
        ? `CASE WHEN ${this.#takesOld(field)} THEN ${old} ELSE ${now} END`
        : now;
    });
    const isUpdated = `CASE ${assigned.map((field) => `WHEN ${this.#takesOld(field)} THEN true`).join(' ')} END`;
    const oldId = `CASE WHEN NOT ${this.#isIdTaken()} THEN old_id END`;
    return {
      deletes: [`SELECT ${place} FROM ${rows} WHERE ${this.#leaves()}`],
      updates:
        assigned.length > 0
          ? [{ sql: `SELECT ${merged}, ${place} FROM ${rows} WHERE ${isUpdated}`, assigned }]
          : [],
      returning: {
        sql: `SELECT ${select((field) => reader.column(field, 'b'))}, ${oldId} AS ${ID_COLUMN} FROM ${rows} WHERE ${RETURNS}`,
        omitted: schema.filter((field) => !this.#merged.includes(field)),
      },
    };
  }

  #same(field: Field, left: string, right: string): string {
    return allEqual(this.reader.values([field], left), this.reader.values([field], right));
  }

  #isIdTaken(): string {
    const freed = `SELECT now_id FROM ${this.rows} WHERE now_id IS NOT NULL AND ${this.#leaves()}`;
    return `(is_id_taken AND old_id NOT IN (${freed}))`;
  }

  #isOverridden(subject: Subject): string {
    return `(${this.choice(subject)} IS NOT DISTINCT FROM 'override')`;
  }

  #takesOld(field: Field): string {
    const isUntouched = `has_a AND NOT ${this.#same(field, 'b', 'a')} AND ${this.#same(field, 'n', 'a')}`;
    return `(has_b AND has_n AND (${isUntouched} OR ${this.isConflict(field)} AND ${this.#isOverridden(field)}))`;
  }

  /** A row that the commit added stays whole if any later value in it is kept. */
  #leaves(): string {
    const stays = this.subjects.map(
      (subject) =>
        `WHEN ${this.isConflict(subject)} AND NOT ${this.#isOverridden(subject)} THEN false`,
    );
    return `CASE WHEN has_b OR NOT has_a OR NOT has_n THEN false ${stays.join(' ')} ELSE true END`;
  }

  /** Only hexadecimal digits come of an id, so they are safe in SQL. */
  #labels(subject: Subject, wanted?: ConflictChoice): string[] {
    const cells = Object.entries(this.choices.cells ?? {});
    const own = cells.length > 0 && suffixOf(subject);
    return cells.flatMap(([id, choice]) => {
      const [, label = '', suffix] = CELL_ID.exec(id) ?? [];
      return suffix === own && choice === (wanted ?? choice) ? [label] : [];
    });
  }

  /** A choice was made for the value that was shown, so it must not pass to a newer one. */
  async #requireKnownCells(): Promise<void> {
    const unknown = new Set(Object.keys(this.choices.cells ?? {}));
    for (const subject of this.subjects) {
      const labels = this.#labels(subject).map((label) => `'${label}'`);
      if (labels.length === 0) continue;
      const found = await this.reader.session.rows(
        `SELECT label FROM ${this.rows} WHERE label IN (${labels.join(', ')}) AND ${this.isConflict(subject)}`,
      );
      for (const [label] of found) unknown.delete(cellId(String(label), subject));
    }
    const [first] = unknown;
    if (first === undefined) return;
    throw invalidInput(
      `There is no conflict ${first}. Its row may have been changed or moved since it was listed.`,
      'Nothing was changed. List the conflicts again without that choice, and choose anew.',
    );
  }
}

import { listed, plural } from '../../../../contract/text';
import type { Expression as Constant } from '../../../expression';
import type { DataType } from '../../../model/schema';
import {
  causeAmong,
  droppedField,
  labelOf,
  type Cause,
  type ChangeKind,
  type LakeTable,
  type Origin,
} from '../origins';
import { RUN_IT, type Span, type TableName } from '../tree';
import { DOUBTED, isDoubted, isKnown, sameType, shown, UNKNOWN } from './types';

export interface Typed {
  type: DataType;
  sources: Origin[];
}

/** A bound expression. */
export interface Value extends Typed {
  /** Equal for equal expressions over the same columns. */
  id: number;
  at: Span;
  /** What Spark names it in a select list, where that is a plain name. */
  name?: string;
  operands: Value[];
  /** `input` is a column of the query's own FROM. An `unknown` function may be an aggregate. */
  role?: 'input' | 'aggregate' | 'window' | 'unknown';
  constant?: Constant;
}

export interface Column extends Typed {
  name: string;
  /** The same on both sides of the migration, if it is the same column. */
  id: number;
  qualifier: string[];
  /** What put it in the result. */
  at: Span;
  /** Left out of `*`. A join's own key still shows in `alias.*`. */
  hidden?: 'key' | 'metadata';
  /** The expression, while its select list is in scope. */
  value?: Value;
  /** Named by its text, which Spark would spell in a way of its own. */
  isUnnamed?: boolean;
}

export interface Columns {
  columns: Column[];
  /** The qualifier of each relation that may have further columns. */
  open: string[][];
}

export interface Note {
  at: Span;
  message: string;
  nextStep?: string;
  cause?: Cause;
  /** The table whose change is the cause, where no column's is. */
  table?: string;
  isAddition?: boolean;
  types?: [before: DataType | undefined, after: DataType | undefined];
}

/** What a rule knows of an operation. Without `type`, it knows nothing. */
export interface Typing {
  type?: DataType;
  /** The operands' types that Spark rejects. */
  rejects?: DataType[];
  /** It has too few or too many operands. */
  isMiscounted?: boolean;
  /** Whether Spark takes an operand that had another type before. It does by default. */
  tolerates?: (index: number, was: DataType) => boolean;
}

export interface Found extends Columns {
  name: string[];
  table?: LakeTable;
}

/** The tables and views on one side of the migration. */
export interface Catalog {
  find(name: TableName, binding: Binding): Found;
  id(...parts: (string | number)[]): number;
}

type Identified = Typed & { id: number };

interface Visit extends Pick<Typed, 'sources'> {
  types: DataType[];
  ids: number[];
}

export const ANY_CHANGE: ChangeKind[] = ['retyped', 'dropped', 'added', 'renamed'];
export const RESHAPED: ChangeKind[] = ['added', 'dropped'];

export function sourcesOf(values: Pick<Typed, 'sources'>[]): Origin[] {
  return [...new Set(values.flatMap(({ sources }) => sources))];
}

/**
 * One statement against one side of the migration. The side after sees what each part of the
 * statement was before, so it needs a rule only for an operation whose operands have changed.
 */
export class Binding {
  readonly failures: Note[] = [];
  readonly doubts: Note[] = [];
  /** Where it still runs, and does something else. */
  readonly changes: Note[] = [];
  readonly #visits = new Map<string, Visit>();

  constructor(
    readonly catalog: Catalog,
    readonly text: string,
    readonly before?: Binding,
  ) {}

  /** Records what a node works on, and gives what it worked on before the migration. */
  visit({ start, end }: Span, slot: string, values: Identified[]): Visit | undefined {
    const key = `${start} ${end} ${slot}`;
    const [types, ids] = [values.map(({ type }) => type), values.map(({ id }) => id)];
    this.#visits.set(key, { types, ids, sources: sourcesOf(values) });
    return this.before && this.before.#visits.get(key);
  }

  /** The change to these values, or to those that the node had before, that explains a problem. */
  cause(node: Span, values: Identified[], kinds: ChangeKind[]): Cause | undefined {
    const earlier = this.visit(node, 'cause', values);
    return earlier && causeAmong([...sourcesOf(values), ...earlier.sources], kinds);
  }

  fail(at: Span, message: string, cause?: Cause, nextStep?: string): void {
    this.failures.push({ at, message, cause, nextStep });
  }

  doubt(at: Span, message: string, cause?: Cause, nextStep = RUN_IT): void {
    this.doubts.push({ at, message, cause, nextStep });
  }

  /** Notes a name that now stands for another column. */
  rebound(at: Span, name: string, was: Origin[], now: Origin[]): void {
    const gained = now.filter((origin) => !was.includes(origin));
    const lost = was.filter((origin) => !now.includes(origin));
    const cause = causeAmong([...gained, ...lost], ['added', 'dropped', 'renamed']);
    if (cause && this.changes.some((note) => note.cause?.origin === cause.origin)) return;
    const [origin] = gained;
    const meaning = origin?.before && gained.length === 1 ? labelOf(origin) : 'another column';
    this.changes.push({
      at,
      message: `${name} now comes from ${meaning}, with no error.`,
      cause,
      nextStep: 'Name the column that is meant, with its table.',
    });
  }

  /** Notes structs that are compared, and that differed in a field which is now gone. */
  compared(at: Span, values: Identified[]): void {
    const earlier = this.visit(at, 'compared', values);
    const kept = earlier?.types.filter((_, index) =>
      values.some(({ id }) => id === earlier.ids[index]),
    );
    const cause = kept?.map(droppedField).find(Boolean);
    if (!cause) return;
    const message = 'Structs are now compared by fewer fields, so it may give other rows.';
    this.changes.push({ at, message, cause, nextStep: 'Name the fields that matter.' });
  }

  /** The type of an operation. One with no rule is in doubt if an operand has changed. */
  typed(
    node: Span,
    label: string,
    operands: Identified[],
    { type, rejects, isMiscounted, tolerates = () => true }: Typing,
    slot = '',
  ): DataType {
    const earlier = this.visit(node, `type ${slot}`, operands);
    const was = (index: number) => earlier?.types[index] ?? DOUBTED;
    const changed = [...operands.entries()].filter(
      ([index, operand]) => this.before && !sameType(was(index), operand.type),
    );
    const isResized = earlier !== undefined && earlier.types.length !== operands.length;
    const cause = () =>
      this.before &&
      causeAmong(
        sourcesOf([...changed.map(([, operand]) => operand), ...(isResized ? [earlier] : [])]),
        ANY_CHANGE,
      );
    if (isMiscounted) {
      this.fail(node, `${label} cannot take ${plural(operands.length, 'argument')}.`, cause());
      return DOUBTED;
    }
    if (rejects) {
      const types = listed([...new Set(rejects.map(shown))]);
      this.fail(
        node,
        `${label} cannot take ${types}.`,
        cause(),
        'Add a CAST to a type that it takes.',
      );
      return DOUBTED;
    }
    if (operands.some((operand) => isDoubted(operand.type))) return type ?? DOUBTED;
    const unsure = changed.find(([index]) => !type || !tolerates(index, was(index)))?.[1];
    if (!unsure && (type ?? !isResized)) return type ?? UNKNOWN;
    const given = unsure && isKnown(unsure.type) ? shown(unsure.type) : 'other values';
    this.doubt(
      node,
      `${label} is now given ${given}, and Lakewright has no rule for that.`,
      cause(),
    );
    return type ?? DOUBTED;
  }
}

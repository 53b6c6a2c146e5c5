import { listed } from '../../../contract/text';
import {
  Binding,
  type Catalog,
  type Column,
  type Columns,
  type Found,
  type Note,
} from './bind/binding';
import { bindStatement, requireDistinctNames } from './bind/statements';
import { DOUBTED, UNKNOWN } from './bind/types';
import { fullName, type Consumer } from './consumer';
import { Definitions } from './definitions';
import { traced, type LakeTable, type Side, type TracedField } from './origins';
import { sameName, type TableName } from './tree';

/** A consumer, bound against one side of the migration. */
export interface Bound {
  binding: Binding;
  result: Columns;
  tables: Set<string>;
}

/** What the lake has under a name, or why it could not be read. */
export type LookUp = (name: string[]) => LakeTable | Error | undefined;

/** Binds each consumer once on each side, following the views and models that it reads. */
export class Analysis {
  readonly #definitions: Definitions;
  readonly #bound = { before: new Map<Consumer, Bound>(), after: new Map<Consumer, Bound>() };
  readonly #underWay = new Set<Consumer>();
  readonly #fields = new Map<string, Record<Side, TracedField[]>>();
  readonly #ids = new Map<string, number>();

  constructor(
    consumers: Consumer[],
    private readonly lookUp: LookUp,
  ) {
    this.#definitions = new Definitions(consumers);
  }

  bound(consumer: Consumer, side: Side): Bound {
    const known = this.#bound[side].get(consumer);
    if (known) return known;
    const before = side === 'after' ? this.bound(consumer, 'before').binding : undefined;
    const tables = new Set<string>();
    const catalog: Catalog = {
      id: (...parts) => this.#id(parts.join(' ')),
      find: (name, binding) => this.#find({ consumer, side, name, binding, tables }),
    };
    const binding = new Binding(catalog, consumer.text, before);
    this.#underWay.add(consumer);
    const bound = { binding, tables, result: this.#result(consumer, binding) };
    this.#underWay.delete(consumer);
    this.#bound[side].set(consumer, bound);
    return bound;
  }

  #result({ statement, file, defines }: Consumer, binding: Binding): Columns {
    try {
      const result = bindStatement(binding, statement.body);
      if (defines && (defines.by === 'statement' || file.isModel))
        requireDistinctNames(binding, result);
      return result;
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      binding.doubt(statement, 'It is nested too deeply to analyse.');
      return { columns: [], open: [[]] };
    }
  }

  #id(key: string): number {
    if (!this.#ids.has(key)) this.#ids.set(key, this.#ids.size);
    return this.#ids.get(key) ?? 0;
  }

  #find(request: Request): Found {
    const { consumer, name, binding, tables } = request;
    const full = fullName(consumer.statement, name.parts);
    const own = this.#definitions.inScript(consumer, name);
    if (own) return this.#follow(request, own, full);
    const table = this.lookUp(full);
    const others = this.#definitions.elsewhere(consumer, name);
    const [other, rival] = others;
    if (table && !(table instanceof Error)) {
      if (other && !rival && this.#builds(other, table)) return this.#follow(request, other, full);
      tables.add(table.name);
      return this.#table(request, table, full);
    }
    if (other && !rival && !table) return this.#follow(request, other, full);
    const written = name.parts.join('.');
    if (table)
      binding.doubt(
        name,
        `${written} cannot be read. ${table.message}`,
        undefined,
        'Run doctor on it.',
      );
    else if (rival) {
      const files = listed(others.map(({ file }) => file.path));
      binding.doubt(
        name,
        `${written} could be defined by ${files}.`,
        undefined,
        'Check a folder that has only one of them.',
      );
    } else {
      const nextStep = 'If it is a view, add its definition to the folder.';
      binding.doubt(
        name,
        `${written} is neither in the lake nor defined in the folder.`,
        undefined,
        nextStep,
      );
    }
    return { name: full, columns: [], open: [full] };
  }

  /** Whether the table is what the model or statement made at its last run, and will make again. */
  #builds(definition: Consumer, table: LakeTable): boolean {
    if (definition.defines?.by !== 'statement' && !definition.file.isModel) return false;
    const isMigrated = JSON.stringify(table.before) !== JSON.stringify(table.after);
    if (isMigrated || this.#underWay.has(definition)) return false;
    if (definition.file.relation) return true;
    const { columns, open } = this.bound(definition, 'before').result;
    const isInTable = ({ name }: Column) =>
      table.before.some((field) => sameName(field.name, name));
    return columns.every(isInTable) && (open.length > 0 || columns.length === table.before.length);
  }

  #table({ side, name: at }: Request, table: LakeTable, name: string[]): Found {
    const fields = this.#fields.get(table.name) ?? traced(table);
    this.#fields.set(table.name, fields);
    const column = (key: string) => ({ id: this.#id(`${table.name} ${key}`), qualifier: [], at });
    const columns: Column[] = [
      ...fields[side].map(({ name, type, identity, sources = [] }) => ({
        ...column(identity),
        name,
        type,
        sources,
      })),
      ...table.rules.metadataColumns.map((name): Column => ({
        ...column(name),
        name,
        type: UNKNOWN,
        sources: [],
        hidden: 'metadata',
      })),
    ];
    const known = table.name.split('.');
    return { name: name.length < known.length ? known : name, columns, open: [], table };
  }

  #follow(
    { side, name: at, binding, tables }: Request,
    definition: Consumer,
    name: string[],
  ): Found {
    const written = at.parts.join('.');
    if (this.#underWay.has(definition)) {
      binding.doubt(at, `${written} is defined in terms of itself.`);
      return { name, columns: [], open: [name] };
    }
    const bound = this.bound(definition, side);
    for (const table of bound.tables) tables.add(table);
    const { failures, doubts, changes } = bound.binding;
    const pointer = (notes: Note[], state: string): Note[] =>
      notes.slice(0, 1).map(({ cause }) => ({
        at,
        message: `It reads ${written}, which ${state}.`,
        nextStep: `See ${definition.file.path}.`,
        cause,
      }));
    const failed = new Set(bound.binding.before?.failures.map((note) => note.at.start));
    const fresh = failures.filter((note) => !failed.has(note.at.start));
    binding.failures.push(...pointer([...fresh, ...failures], 'fails'));
    binding.doubts.push(
      ...pointer(doubts, 'is unchecked'),
      ...pointer(changes, 'may give other rows'),
    );
    const columns = bound.result.columns.map((column) => ({
      ...column,
      at,
      ...(failures[0] && { type: DOUBTED }),
    }));
    return { name, columns, open: bound.result.open };
  }
}

interface Request {
  consumer: Consumer;
  side: Side;
  name: TableName;
  binding: Binding;
  tables: Set<string>;
}

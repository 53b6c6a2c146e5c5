import { fullName, type Consumer } from './consumer';
import { endsWith, type TableName } from './tree';

const lastPart = (name: string[]): string => name.at(-1)?.toLowerCase() ?? '';
const overlap = (left: string[], right: string[]) => endsWith(left, right) || endsWith(right, left);

const mayBeTemporary = (name: string[]) =>
  name.length === 1 || /^global_temp$/i.test(name[0] ?? '');

function isTemporary({ statement: { body } }: Consumer): boolean {
  return body.kind === 'definition' && body.isTemporary;
}

/** The views and models that the folder defines, by name. */
export class Definitions {
  readonly #byName = new Map<string, Consumer[]>();

  readonly #read = new Map<Consumer, Set<string>>();

  constructor(consumers: Consumer[]) {
    for (const consumer of consumers) {
      if (!consumer.defines) continue;
      const key = lastPart(consumer.defines.name);
      this.#byName.set(key, [...(this.#byName.get(key) ?? []), consumer]);
    }
  }

  #named(name: string[]): Consumer[] {
    return (this.#byName.get(lastPart(name)) ?? []).filter((each) =>
      overlap(each.defines?.name ?? [], name),
    );
  }

  /** The last definition before the reader in its own file, which hides any table. */
  inScript(reader: Consumer, { parts }: TableName): Consumer | undefined {
    return this.#named(parts).findLast((each) => {
      if (each.file !== reader.file || each.statement.start >= reader.statement.start) return false;
      const name = each.defines?.name ?? [];
      if (isTemporary(each)) return mayBeTemporary(parts);
      return (
        overlap(name, fullName(reader.statement, parts)) && (name.length > 1 || parts.length === 1)
      );
    });
  }

  /**
   * Those in other files that the name could mean. One that is itself built on the name is not
   * among them: a model `orders` over `raw.orders` is not `raw.orders`.
   */
  elsewhere(reader: Consumer, { parts }: TableName): Consumer[] {
    const name = fullName(reader.statement, parts);
    const candidates = this.#named(name).filter(
      (each) =>
        each.file !== reader.file &&
        (!isTemporary(each) || mayBeTemporary(parts)) &&
        (each.file.relation ?? !this.#reads(each).has(name.join('.').toLowerCase())),
    );
    const declared = candidates.filter(({ defines }) => defines?.by === 'statement');
    const models = candidates.filter(({ file }) => file.isModel);
    return [declared, models].find(({ length }) => length > 0) ?? candidates;
  }

  /** The names that it reads, at any remove. */
  #reads(start: Consumer): Set<string> {
    const known = this.#read.get(start);
    if (known) return known;
    const [reached, names] = [new Set([start]), new Set<string>()];
    for (const { statement } of reached) {
      for (const { parts } of statement.tables) {
        const name = fullName(statement, parts);
        const key = name.join('.').toLowerCase();
        if (!names.has(key)) for (const each of this.#named(name)) reached.add(each);
        names.add(key);
      }
    }
    this.#read.set(start, names);
    return names;
  }
}

import { fullName, type Consumer } from './consumer';
import { endsWith, type TableName } from './tree';

const lastPart = (name: string[]): string => name.at(-1)?.toLowerCase() ?? '';
const overlap = (left: string[], right: string[]) => endsWith(left, right) || endsWith(right, left);

function isTemporary({ statement: { body } }: Consumer): boolean {
  return body.kind === 'definition' && body.isTemporary;
}

/** The views and models that the folder defines, by name. */
export class Definitions {
  readonly #byName = new Map<string, Consumer[]>();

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
      if (isTemporary(each)) return parts.length === 1 || /^global_temp$/i.test(parts[0] ?? '');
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
        (!isTemporary(each) || parts.length === 1 || /^global_temp$/i.test(parts[0] ?? '')) &&
        !this.#isBuiltOn(each, name),
    );
    const declared = candidates.filter(({ defines }) => defines?.by === 'statement');
    const models = candidates.filter(({ file }) => file.isModel);
    return [declared, models].find(({ length }) => length > 0) ?? candidates;
  }

  #isBuiltOn(start: Consumer, name: string[]): boolean {
    const reached = new Set([start]);
    const wanted = name.join('.').toLowerCase();
    for (const { statement } of reached) {
      for (const { parts } of statement.tables) {
        const read = fullName(statement, parts);
        if (read.join('.').toLowerCase() === wanted) return true;
        for (const each of this.#named(read)) reached.add(each);
      }
    }
    return false;
  }
}

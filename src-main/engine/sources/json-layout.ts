import { sqlNames } from '../duckdb/sql';
import { childrenOf, type DataType } from '../model/schema';
import { ABSENT } from './absence';
import { carrierType } from './carried';
import { listPattern, NOTHING, objectPattern, PLAIN_KEY, primitivePattern } from './json-patterns';
import type { SourceField } from './names';

/**
 * The keys under which a file gives the members of a type, in the order of their first use. DuckDB
 * can read a line that has only these, and values that surely fit, without our parsing it.
 */
export class JsonLayout {
  readonly #children: JsonLayout[];
  /** By the index of the member. One that is learnt never changes, since lines rely on it. */
  readonly #keys = new Map<number, string>();
  readonly #taken = new Set<string>();

  constructor(
    private readonly type: DataType,
    private readonly isNullable = false,
    /** Where absent keys are to be listed, only a line that has them all can go unparsed. */
    private readonly needsEveryKey = childrenOf(type).at(-1) === ABSENT,
  ) {
    this.#children = childrenOf(type).map(
      (field) =>
        new JsonLayout(field.type, field.nullable, needsEveryKey && type.kind === 'struct'),
    );
  }

  child(index: number): JsonLayout | undefined {
    return this.#children[index];
  }

  learn(index: number, key: string): void {
    const isNew = index >= 0 && !this.#keys.has(index) && !this.#taken.has(key.toLowerCase());
    if (!isNew || !PLAIN_KEY.test(key) || sqlNames([{ name: key }])[0] !== key) return;
    this.#keys.set(index, key);
    this.#taken.add(key.toLowerCase());
  }

  pattern(): string {
    return `${this.#presentPattern()}${this.isNullable ? '|null' : ''}`;
  }

  /** The same shape as `carrierType` gives, with the file's keys for names. */
  carrierType(): DataType {
    const carrier = carrierType(this.type);
    const typeAt = (index: number) => this.#children[index]?.carrierType() ?? carrier;
    if (this.type.kind === 'list' && carrier.kind === 'list')
      return { ...carrier, element: { ...carrier.element, type: typeAt(0) } };
    if (carrier.kind !== 'struct') return carrier;
    const fields = carrier.fields.map((field, index) => ({
      ...field,
      // No plain key has this sign.
      name: this.#keys.get(index) ?? `#${index}`,
      type: typeAt(index),
    }));
    return { ...carrier, fields };
  }

  #presentPattern(): string {
    const { type } = this;
    const patternAt = (index: number) => this.#children[index]?.pattern() ?? NOTHING;
    if (type.kind === 'list') return listPattern(patternAt(0));
    if (type.kind !== 'struct') return primitivePattern(type);
    const required = type.fields.map(
      (field: SourceField) =>
        !field.nullable ||
        field.whenAbsent !== undefined ||
        (this.needsEveryKey && field !== ABSENT),
    );
    if (required.some((isRequired, index) => isRequired && !this.#keys.has(index))) return NOTHING;
    return objectPattern(
      [...this.#keys].map(([index, key]) => ({
        key,
        value: patternAt(index),
        isRequired: required[index] ?? false,
      })),
    );
  }
}

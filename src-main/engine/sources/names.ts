import type { Field, Scalar } from '../model/schema';

export interface SourceField extends Field {
  /** Its name in the files, if that is another. */
  sourceName?: string;
  /**
   * The type was inferred or picked for these files, so JSON text may become a number and any JSON
   * value text. A table's own columns take no such conversion.
   */
  isChosen?: boolean;
  /** For a field of a struct: what it holds where a struct that is given leaves it out. */
  whenAbsent?: Scalar;
  /** A time that states no zone is refused. */
  needsZone?: boolean;
}

/** Names with the same key are the same column, however they were typed. */
export function nameKey(name: string): string {
  return name.normalize('NFKC').trim().toLowerCase();
}

/** The first name that means the same column as an earlier one. */
export function firstRepeated(names: string[]): string | undefined {
  const seen = new Set<string>();
  return names.find((name) => seen.size === seen.add(nameKey(name)).size);
}

/** The index of the field that a file's name means; -1 if none does. The exact name wins. */
export function indexOfName(fields: SourceField[], name: string): number {
  const names = (field: SourceField) => field.sourceName ?? field.name;
  const exact = fields.findIndex((field) => names(field) === name);
  const key = nameKey(name);
  return exact >= 0 ? exact : fields.findIndex((field) => nameKey(names(field)) === key);
}

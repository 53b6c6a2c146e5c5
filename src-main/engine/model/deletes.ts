import { createHash } from 'node:crypto';
import type { FieldPath } from './schema';

interface Stored {
  /** For display: "Deletion vector", "Position deletes". */
  label: string;
  /** Equal ids delete the same rows. */
  id: string;
  /** Null for a vector stored inline. */
  location: string | null;
  /** The bytes that the deletes take up. */
  size: number;
  /** The size that the file at `location` must have. */
  fileSize: { exactly: number } | { atLeast: number };
}

export interface PositionDeletes extends Stored {
  kind: 'positions';
  /** How many rows of the data file it removes, where metadata says. */
  count: number | null;
  /** Zero-based physical positions in the data file that holds these deletes. */
  positions(): Promise<ArrayLike<number>>;
}

export interface EqualityFile extends Stored {
  kind: 'equality';
  location: string;
  fileFormat: string;
  /**
   * A row is deleted if it equals a row of the file at `location` in all of these, with
   * null equal to null. They may since have been dropped from the schema.
   */
  columns: FieldPath[];
}

/**
 * Equality delete files that compare the same columns. Each applies to every older data file of its
 * partition, so a stream of upserts makes millions of such pairs. Data files therefore share one
 * list, youngest first, and work on many of them should go through that list once.
 */
export interface EqualityDeletes<File extends EqualityFile = EqualityFile> {
  kind: 'equality';
  label: string;
  columns: FieldPath[];
  shared: readonly File[];
  /** How many of `shared` apply, counted from its start. At least one. */
  length: number;
}

export type Deletes = PositionDeletes | EqualityDeletes;

/** One vector or delete file. */
export type StoredDeletes = PositionDeletes | EqualityFile;

/** Up to this many equality delete files are named one by one, in a key or a listing. */
export const MOST_NAMED = 32;

export const isEquality = (deletes: Deletes): deletes is EqualityDeletes =>
  deletes.kind === 'equality';

export const filesOf = <File extends EqualityFile>({ shared, length }: EqualityDeletes<File>) =>
  shared.slice(0, length);

/** For each shared list, the one of these that takes most of it. */
export function longestOf<Some extends EqualityDeletes>(all: Iterable<Some>): Some[] {
  const longest = new Map<Some['shared'], Some>();
  for (const one of all)
    if (one.length > (longest.get(one.shared)?.length ?? 0)) longest.set(one.shared, one);
  return [...longest.values()];
}

/** The vectors and delete files of some data files, with those of a shared list only once. */
export function storedDeletes(files: readonly { deletes: Deletes[] }[]): StoredDeletes[] {
  const all = files.flatMap(({ deletes }) => deletes);
  return [
    ...all.filter((one) => one.kind === 'positions'),
    ...longestOf(all.filter(isEquality)).flatMap(filesOf),
  ];
}

/** Gives the keys of a file's deletes: equal keys, in any order, stand for equal names. */
export function deleteKeys(nameOf: (id: string) => string): (deletes: Deletes[]) => string[] {
  // Digests are added up, so that the order of a list does not matter.
  const sums = new WeakMap<EqualityDeletes['shared'], bigint[]>();
  const digestOf = ({ shared, length }: EqualityDeletes): string => {
    const known = sums.get(shared) ?? [];
    sums.set(shared, known);
    for (const { id } of shared.slice(known.length, length)) {
      const digest = createHash('sha256').update(nameOf(id)).digest('hex');
      known.push((known.at(-1) ?? 0n) + BigInt(`0x${digest}`));
    }
    return (known[length - 1] ?? 0n).toString(16);
  };
  return (deletes) =>
    deletes.flatMap((one) => {
      if (one.kind === 'positions') return nameOf(one.id);
      return one.length > MOST_NAMED ? digestOf(one) : filesOf(one).map(({ id }) => nameOf(id));
    });
}

export const deleteIds = deleteKeys((id) => id);

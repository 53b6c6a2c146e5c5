/**
 * A location is an absolute local path or a URL, with `/` between its parts and nothing escaped.
 * Failures are `LakewrightError`s that carry the location. Only true absence is `not-found`: a
 * permission error or a time-out is never taken for a missing file.
 */
export interface Storage {
  /** Null if there is nothing at the location. */
  stat(location: string): Promise<Entry | null>;
  /** The names directly inside a folder, in no particular order. */
  list(folder: string): Promise<Child[]>;
  read(location: string, range?: ByteRange): Promise<Uint8Array>;
  /** A path on this machine that holds the file's bytes, for DuckDB to read. */
  localPath(location: string): Promise<string>;
  /** Atomic and durable: a reader sees all of the content or none. Makes missing folders. */
  write(location: string, content: Content, condition: WriteCondition): Promise<WriteResult>;
  /** Succeeds if the file is already gone. */
  delete(location: string): Promise<void>;
}

export interface Child {
  name: string;
  location: string;
  kind: 'file' | 'folder';
}

export interface Entry {
  kind: 'file' | 'folder';
  size: number;
  /** Milliseconds since the epoch. */
  modified: number;
  /** Changes whenever the content does. */
  tag: string;
}

export interface ByteRange {
  offset: number;
  /** A read that reaches past the end comes back short. */
  length: number;
}

export type Content = Uint8Array | { localFile: string };

/** `replace` is for hints alone, which nothing depends on. */
export type WriteCondition = 'create-if-absent' | 'replace';

/** `unknown`: the write may have landed. A write that certainly did not land throws. */
export type WriteResult = 'written' | 'exists' | 'unknown';

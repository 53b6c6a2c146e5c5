import { literalSql } from '../duckdb/sql';
import type { LoadedSource } from './load';

/** `LoadedSource.place` in SQL, given the columns that hold a row's file and line. */
export function placeSql(loaded: LoadedSource, file: string, line: string): string {
  const starts = loaded.source.files.map((_, index) =>
    literalSql({ kind: 'string' }, loaded.place(index, 0).replace(/0$/, '')),
  );
  return `[${starts.join(', ')}][${file} + 1] || ${line}`;
}

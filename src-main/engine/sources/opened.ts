import { hinted, type Remark } from '../../contract/hints';
import type { Risk } from '../../contract/plans';
import type { RowSource } from '../../contract/sources';
import type { EngineContext } from '../context';
import type { Database } from '../duckdb/database';
import type { Session } from '../duckdb/session';
import { Cache } from '../util/cache';
import type { Task } from '../util/task';
import { openFile, unreadable, type SourceFile } from './file';
import type { SourceField } from './names';
import { ParquetReader } from './parquet-reader';
import type { SourceReader, SourceSurvey } from './reader';
import { textReader } from './text-readers';

export interface Opened {
  file: SourceFile;
  reader: SourceReader;
  survey(session: Session): Promise<SourceSurvey>;
}

/** A plan is derived several times on its way to a commit, and surveys its files once. */
const remembered = new WeakMap<Database, Cache<Opened>>();

export async function openAll(
  context: EngineContext,
  source: RowSource,
  known: SourceField[],
  task: Task,
) {
  const { files, ...options } = source;
  const names = known.map((field) => field.sourceName ?? field.name);
  const memory = remembered.get(context.database) ?? new Cache<Opened>(64);
  remembered.set(context.database, memory);
  const all: Opened[] = [];
  for (const path of files) {
    task.signal.throwIfAborted();
    const file = await openFile(context, path, options, task);
    if (all.some((other) => other.file.location === file.location))
      throw unreadable(file, 'it is named twice', 'Name each file once.');
    const opened = await memory.get(JSON.stringify([file, names]), async () => {
      const reader = file.isParquet
        ? new ParquetReader(file)
        : await textReader(context, file, names, task);
      const surveys = new Cache<SourceSurvey>(1);
      return { file, reader, survey: (session) => surveys.get('', () => reader.survey(session)) };
    });
    all.push(opened);
  }
  return all;
}

export function noteOn({ name }: SourceFile, remark: Remark, severity: Risk['severity']): Risk {
  const parts = [`${name}: `, ...[remark].flat(), '.'];
  const message = hinted(parts).hint;
  return { code: 'source-reading', severity, message, ...(Array.isArray(remark) && { parts }) };
}

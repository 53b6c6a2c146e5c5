import { setImmediate } from 'node:timers/promises';
import type { ConsumerQuery, ConsumerReport } from '../../../contract/consumers';
import { LakewrightError } from '../../../contract/errors';
import { bytes, count } from '../../../contract/text';
import { decodeUserText } from '../../codecs/user-text';
import { withCellsUncovered } from '../../expression/syntax/notebooks';
import type { Storage } from '../../storage/storage';
import { mapBounded } from '../../util/concurrency';
import { LIMITS } from '../../util/limits';
import type { Task } from '../../util/task';
import type { LookUp } from './analysis';
import { consumersIn, fullName, type Consumer } from './consumer';
import { findSqlFiles, type SqlFile } from './files';
import type { LakeTable } from './origins';
import type { Statement } from './tree';

export type { LakeTable };

/** Given the parts of a name as a query wrote them. Undefined if the lake has no such table. */
export type FindTable = (name: string[]) => Promise<LakeTable | undefined>;

/** Lets a cancellation arrive between pieces of work that never wait. */
async function step(task: Task, label: string, done: number, total: number): Promise<void> {
  task.report({ label: `${label} ${count(done + 1)} of ${count(total)}`, fraction: done / total });
  await setImmediate();
  task.signal.throwIfAborted();
}

function unread(file: SqlFile, message: string, nextStep: string): Consumer[] {
  const at = { start: 0, end: 0 };
  const body = { kind: 'unreadable', at, message, nextStep } as const;
  return consumersIn(file, '', [{ ...at, body, namespace: [], tables: [] }]);
}

async function readConsumers(storage: Storage, files: SqlFile[], task: Task): Promise<Consumer[]> {
  // The parser is large, so only a check of consumers loads it.
  const { readScript } = await import('./syntax/script');
  const consumers: Consumer[][] = [];
  for (const [index, file] of files.entries()) {
    await step(task, 'Reading SQL file', index, files.length);
    const content = await storage
      .read(file.location, { offset: 0, length: LIMITS.queryBytes + 1 })
      .catch((error: unknown) => {
        if (error instanceof LakewrightError) return error;
        throw error;
      });
    if (content instanceof LakewrightError) {
      consumers.push(unread(file, content.message, 'Make the file readable, and check again.'));
    } else if (content.length > LIMITS.queryBytes) {
      consumers.push(
        unread(file, `The file is larger than ${bytes(LIMITS.queryBytes)}.`, 'Split it.'),
      );
    } else {
      const text = withCellsUncovered(decodeUserText(content));
      const statements: Statement[] = [];
      for (const statement of readScript(text)) {
        statements.push(statement);
        await step(task, 'Reading SQL file', index, files.length);
      }
      consumers.push(consumersIn(file, text, statements));
    }
  }
  return consumers.flat();
}

async function findTables(
  consumers: Consumer[],
  findTable: FindTable,
  task: Task,
): Promise<LookUp> {
  const keyOf = (name: string[]) => JSON.stringify(name);
  const names = consumers.flatMap(({ statement }) =>
    statement.tables.map(({ parts }) => fullName(statement, parts)),
  );
  const distinct = new Map(names.map((name) => [keyOf(name), name]));
  const found = await mapBounded([...distinct], async ([key, name]) => {
    const table = await findTable(name).catch((error: unknown) => {
      task.signal.throwIfAborted();
      if (error instanceof LakewrightError) return error;
      throw error;
    });
    return [key, table] as const;
  });
  const tables = new Map(found);
  return (name) => tables.get(keyOf(name));
}

/** Binds every query under `path` against the tables before and after a migration. */
export async function checkConsumers(
  storage: Storage,
  path: string,
  findTable: FindTable,
  task: Task,
): Promise<ConsumerReport> {
  const { folder, files } = await findSqlFiles(storage, path, task);
  const consumers = await readConsumers(storage, files, task);
  const [{ Analysis }, { judge }] = await Promise.all([import('./analysis'), import('./verdict')]);
  const analysis = new Analysis(consumers, await findTables(consumers, findTable, task));
  const queries: ConsumerQuery[] = [];
  for (const [index, consumer] of consumers.entries()) {
    await step(task, 'Checking query', index, consumers.length);
    queries.push(
      judge(consumer, analysis.bound(consumer, 'before'), analysis.bound(consumer, 'after')),
    );
  }
  return { folder, files: files.length, queries };
}

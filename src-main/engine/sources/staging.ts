import { open, rm } from 'node:fs/promises';
import type { EngineContext } from '../context';
import type { Session } from '../duckdb/session';
import { sqlType } from '../duckdb/sql';
import { bytesVariantSql } from '../duckdb/variants';
import { mapChildren, namedField, type DataType, type Field } from '../model/schema';
import { fileError } from '../storage/file-errors';
import { JSON_LINES } from './plain';
import type { LoadTarget } from './reader';
import { reshapeSql, type Reshaping } from './reshape';

const PART_BYTES = 2 ** 26;
const LINE = 'line';

const FROM_STAGING: Reshaping = {
  match: (_from, to) => to.map((_, index) => index),
  leaf(sql, _from, { type }) {
    if (type.kind === 'variant') return bytesVariantSql(`from_base64(${sql})`);
    return type.kind === 'binary' || type.kind === 'fixed'
      ? `from_base64(${sql})`
      : `CAST(${sql} AS ${sqlType(type)})`;
  },
};

/** A checked value on its way to DuckDB: plain JSON, whose shape is `stagingType`. */
export type StagedValue = null | boolean | number | string | StagedValue[] | StagedRow;
export interface StagedRow {
  [slot: string]: StagedValue;
}

export const slotOf = (index: number) => `c${index}`;

/** Members go by position, bytes and variants as Base64, and maps as lists of entries. */
function stagingType(type: DataType): DataType {
  const struct = (fields: Field[]): DataType => ({
    kind: 'struct',
    fields: fields.map((field, index) => namedField(slotOf(index), stagingType(field.type))),
  });
  if (type.kind === 'struct') return struct(type.fields);
  if (type.kind === 'map')
    return { kind: 'list', element: namedField('element', struct([type.key, type.value])) };
  if (['binary', 'fixed', 'variant'].includes(type.kind)) return { kind: 'string' };
  return mapChildren(type, (child) => ({ ...child, type: stagingType(child.type) }));
}

interface Part {
  path: string;
  /** An upper bound on the length of a line, in bytes. */
  longest: number;
}

async function keepPart(session: Session, target: LoadTarget, { path, longest }: Part) {
  const types = target.fields.map(({ type }) => stagingType(type));
  const columns = types.map((type, index) => `${slotOf(index)}: '${sqlType(type)}'`);
  const values = target.fields.map((field, index) =>
    reshapeSql(FROM_STAGING, slotOf(index), types[index] ?? field.type, field, field.name),
  );
  const options = `${JSON_LINES}, compression = 'uncompressed', maximum_object_size = ${Math.max(longest, 2 ** 22)}`;
  const reader = `read_json(${await session.fileList([path])}, ${options}, columns = {${[...columns, `${LINE}: 'BIGINT'`].join(', ')}})`;
  await target.keep(`SELECT ${[...values, LINE].join(', ')} FROM ${reader}`);
  await rm(path);
}

export function stagedLine(row: StagedRow, line: number): string {
  row[LINE] = line;
  return `${JSON.stringify(row)}\n`;
}

/**
 * Hands checked rows to DuckDB as plain JSON, which it reads far faster than it takes values one
 * by one. It works on one part while the next is being checked.
 */
export async function loadStaged(
  { database }: EngineContext,
  session: Session,
  target: LoadTarget,
  batches: AsyncIterable<string>,
): Promise<void> {
  const scratch: string[] = [];
  const failed = (error: unknown): never => {
    throw fileError(error, 'write', scratch.at(-1) ?? '');
  };
  const begin = async () => {
    const path = await database.scratchPath();
    scratch.push(path);
    return { path, handle: await open(path, 'wx').catch(failed), size: 0, longest: 0 };
  };
  let part = await begin();
  let keeping = Promise.resolve();
  const finish = async () => {
    await part.handle.close();
    await keeping;
    if (part.size > 0) keeping = keepPart(session, target, part);
    keeping.catch(() => undefined);
  };
  try {
    for await (const text of batches) {
      const bytes = Buffer.from(text);
      await part.handle.writeFile(bytes).catch(failed);
      part.size += bytes.length;
      part.longest = Math.max(part.longest, bytes.length);
      if (part.size < PART_BYTES) continue;
      await finish();
      part = await begin();
    }
    await finish();
    await keeping;
  } finally {
    await part.handle.close();
    await keeping.catch(() => undefined);
    await Promise.all(scratch.map((path) => rm(path, { force: true })));
  }
}

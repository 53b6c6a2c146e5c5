import { readFile, rm } from 'node:fs/promises';
import type { Task } from '../../util/task';
import { compressionSql } from '../../writer/parquet-files';
import { joinPuffin, PUFFIN_MAGIC, REFERENCED_FILE } from '../doctor/puffin';
import {
  Content,
  FILE_PATH_FIELD,
  POSITION_FIELD,
  type ContentFile,
  type Metrics,
} from '../manifests/layout';
import type { TableState } from '../state';
import { parquetSettings } from './properties';

/** A new delete file for one data file, and its manifest entry apart from the path. */
export interface EncodedDeletes {
  bytes: Uint8Array;
  fields: Omit<ContentFile, 'file_path'> & Metrics;
}

/** The id by which a deletion vector names the position of a row. */
const ROW_POSITION_FIELD = 2147483645;

function described(target: string, rows: number, bytes: Uint8Array) {
  return {
    content: Content.positionDeletes,
    partition: {},
    record_count: rows,
    file_size_in_bytes: bytes.length,
    referenced_data_file: target,
  };
}

export async function encodePositionFile(
  { metadata, services: { database } }: TableState,
  target: string,
  positions: number[],
  task: Task,
): Promise<EncodedDeletes> {
  const compression = compressionSql(parquetSettings(metadata, 'delete'));
  const scratch = await database.scratchPath();
  try {
    await database.withSession(task, async (session) => {
      const rows = await session.temporaryTable(
        'pos BIGINT',
        positions.map((position) => [BigInt(position)]),
      );
      await session.run(
        `COPY (SELECT $2::VARCHAR AS file_path, pos FROM ${rows} ORDER BY pos)
         TO $1 (FORMAT parquet, ${compression}, FIELD_IDS {file_path: ${FILE_PATH_FIELD}, pos: ${POSITION_FIELD}})`,
        [scratch, target],
      );
    });
    const bytes = await readFile(scratch);
    const bounds = [{ key: FILE_PATH_FIELD, value: Buffer.from(target) }];
    const own = { file_format: 'PARQUET', lower_bounds: bounds, upper_bounds: bounds };
    return { bytes, fields: { ...described(target, positions.length, bytes), ...own } };
  } finally {
    await rm(scratch, { force: true });
  }
}

/** `blob` is the bitmap with its length and checksum. */
export function encodeVectorFile(target: string, blob: Uint8Array, rows: number): EncodedDeletes {
  const [offset, { length }] = [PUFFIN_MAGIC.length, blob];
  const bytes = joinPuffin(Buffer.concat([PUFFIN_MAGIC, blob, PUFFIN_MAGIC]), {
    blobs: [
      {
        type: 'deletion-vector-v1',
        fields: [ROW_POSITION_FIELD],
        'snapshot-id': -1,
        'sequence-number': -1,
        offset,
        length,
        properties: { [REFERENCED_FILE]: target, cardinality: String(rows) },
      },
    ],
  });
  const own = { file_format: 'PUFFIN', content_offset: offset, content_size_in_bytes: length };
  return { bytes, fields: { ...described(target, rows, bytes), ...own } };
}

import avro from 'avsc';
import { readContainer } from '../../../src-main/engine/iceberg/avro/container';
import { codecFor } from '../../../src-main/engine/iceberg/manifests/layout';

export const SYNC = Buffer.alloc(16, 7);
export const encode = (type, value) => avro.Type.forSchema(type).toBuffer(value);
export const recordOf = (...fields) => JSON.stringify({ type: 'record', name: 'any', fields });

/** Each block claims `count` records. */
export function container(schema, codec, count, ...blocks) {
  const header = { 'avro.schema': Buffer.from(schema), 'avro.codec': Buffer.from(codec) };
  return Buffer.concat([
    Buffer.from('Obj\x01'),
    encode({ type: 'map', values: 'bytes' }, header),
    SYNC,
    ...blocks.flatMap((block) => [encode('long', count), encode('bytes', block), SYNC]),
  ]);
}

export async function read(bytes) {
  const { schema, blocks } = await readContainer(bytes);
  return codecFor(schema).outlines(blocks, (record) => ({ ...record }));
}

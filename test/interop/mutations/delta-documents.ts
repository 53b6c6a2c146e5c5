import { readFileSync, writeFileSync } from 'node:fs';
import { stringify } from 'lossless-json';
import { python } from '../harness';
import { DoesNotFit, jsonFile, parseJson, type Document } from './fields';

const PARQUET = readFileSync(new URL('parquet.py', import.meta.url), 'utf8');

const actionKind = (kind: string) => (action) =>
  action.add?.deletionVector ? `${kind}(vector)` : kind;

export function commit(file: string): Document {
  return {
    records: readFileSync(file, 'utf8').trimEnd().split('\n').map(parseJson),
    kindOf: actionKind('commit'),
    write: (actions) => writeFileSync(file, actions.map((one) => `${stringify(one)}\n`).join('')),
  };
}

/** Spark would pass over any change by the pointer's optional checksum, so a changed one has none. */
export function pointer(file: string): Document {
  const document = jsonFile(file, '_last_checkpoint');
  const [{ checksum }] = document.records;
  return {
    ...document,
    write: ([changed]) =>
      document.write([
        changed.checksum === checksum ? { ...changed, checksum: undefined } : changed,
      ]),
  };
}

export async function checkpoint(file: string): Promise<Document> {
  const { rows, schema } = await python(`${PARQUET}\nread(file)`, { file });
  // A row has a null for each action that it is not.
  const isSet = ([, action]) => action !== null;
  return {
    records: parseJson(rows).map((row) => Object.fromEntries(Object.entries(row).filter(isSet))),
    kindOf: actionKind('checkpoint'),
    hasSchema: true,
    async write(actions) {
      const variables = { file, schema, rows: stringify(actions) };
      if (!(await python(`${PARQUET}\nwrite(file, schema, rows)`, variables)))
        throw new DoesNotFit();
    },
  };
}

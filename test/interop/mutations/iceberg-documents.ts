import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { avroFile } from './avro';
import { jsonFile, type Document } from './fields';

const STATUSES = ['existing', 'added', 'deleted'];

export function metadataFile(table: string) {
  const version = readFileSync(join(table, 'metadata', 'version-hint.text'), 'utf8');
  return join(table, 'metadata', `v${version}.metadata.json`);
}

function entryKind({ status, data_file: file }) {
  const deletes = file.file_format === 'PUFFIN' ? 'vector' : 'deletes';
  return `entry(${STATUSES[status]} ${file.content ? deletes : 'data'})`;
}

/** The newest metadata file, and the current snapshot's manifest list and manifests. */
export async function icebergDocuments(table: string): Promise<Document[]> {
  const metadata = jsonFile(metadataFile(table), 'metadata');
  const lists = await Promise.all(
    metadata.records[0].snapshots.map((snapshot) => avroFile(snapshot['manifest-list'])),
  );
  const current = lists.at(-1);

  /** A manifest's length changes with its contents, and must not become a second wrong field. */
  function recordLength(path: string, length: bigint) {
    const isIt = (listed) => listed.manifest_path === path;
    for (const { records, write } of lists.filter((list) => list.records.some(isIt)))
      write(records.map((one) => (isIt(one) ? { ...one, manifest_length: length } : one)));
  }

  const documents: Document[] = [
    metadata,
    {
      records: current.records,
      kindOf: ({ content }) => `list(${content ? 'deletes' : 'data'})`,
      hasSchema: true,
      write: (records) => void current.write(records),
    },
  ];
  for (const { manifest_path: path } of current.records.toReversed()) {
    const { records, header, write } = await avroFile(path);
    // Both hold the whole schema again, whose fields are changed in the metadata file.
    const { schema, 'iceberg.schema': ownSchema, ...properties } = header;
    const schemas = { schema, 'iceberg.schema': ownSchema };
    documents.push(
      {
        records,
        kindOf: entryKind,
        hasSchema: true,
        write: (entries) => recordLength(path, write(entries)),
      },
      {
        records: [properties],
        kindOf: () => `header(${header.content})`,
        write: ([changed]) => recordLength(path, write(records, { ...schemas, ...changed })),
      },
    );
  }
  return documents;
}

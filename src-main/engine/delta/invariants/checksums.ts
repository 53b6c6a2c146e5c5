import { isDeepStrictEqual } from 'node:util';
import { isJsonObject, jsonText, member, type Json } from '../../codecs/json';
import type { Checksum } from '../log/checksum';
import type { LogState } from '../log/state';
import { both, type Invariant } from './invariant';

const namesIn = (list: Json | undefined) => (Array.isArray(list) ? list.map(jsonText).sort() : []);

function gistOfProtocol(protocol: Json | undefined): unknown {
  return [
    ...['minReaderVersion', 'minWriterVersion'].map((key) => member(protocol, key)),
    ...['readerFeatures', 'writerFeatures'].map((key) => namesIn(member(protocol, key))),
  ];
}

function entriesOf(map: Json | undefined): string[] {
  return Object.entries(isJsonObject(map) ? map : {})
    .flatMap(([key, value = null]) => (value === null ? [] : `${key}=${jsonText(value)}`))
    .sort();
}

/** Spark fails unless the two are equal in every field, the schema to the letter. */
function gistOfMetadata(metadata: Json | undefined): unknown {
  const [format, columns] = [member(metadata, 'format'), member(metadata, 'partitionColumns')];
  return [
    ...['id', 'name', 'description', 'schemaString', 'createdTime'].map((key) =>
      jsonText(member(metadata, key) ?? null),
    ),
    jsonText(member(format, 'provider') ?? 'parquet'),
    entriesOf(member(format, 'options')),
    Array.isArray(columns) ? columns.map(jsonText) : [],
    entriesOf(member(metadata, 'configuration')),
  ];
}

/** Whether a list in a checksum, if it has one, gives a key another value than the log does. */
function contradicts(list: Json | undefined, [key, value]: string[], logged: Map<string, string>) {
  return (Array.isArray(list) ? list : []).some((action) => {
    const [name, recorded] = [key, value].map((part) => jsonText(member(action, part ?? '') ?? ''));
    return (logged.get(name ?? '') ?? recorded) !== recorded;
  });
}

export const CHECKSUM_CONTENTS: Invariant<{ checksum: Checksum; state: LogState }> = {
  code: 'checksum-stale',
  title: 'does not match the log',
  source: '§Version Checksum File; Spark Snapshot; kernel crc',
  affects: [
    both('Take the schema, the protocol and stream markers from it, and not from the log.'),
  ],
  breaches({ checksum, state }) {
    const differs = (recorded: Json | undefined, logged: unknown, gist: typeof gistOfProtocol) =>
      isJsonObject(recorded) && !isDeepStrictEqual(gist(recorded), gist(logged as Json));
    const { id } = state.metadata ?? {};
    if ((member(checksum.metadata, 'id') ?? id) !== id) return ['It is of another table.'];
    return [
      differs(checksum.protocol, state.protocol, gistOfProtocol) &&
        'It records another protocol than the log.',
      differs(checksum.metadata, state.metadata, gistOfMetadata) &&
        'It records another schema, other properties or other metadata than the log.',
      contradicts(checksum.setTransactions, ['appId', 'version'], state.transactions) &&
        "It records another version of a stream's marker than the log.",
      contradicts(checksum.domainMetadata, ['domain', 'configuration'], state.domains) &&
        'It records another configuration of a domain than the log.',
    ];
  },
};

import type { EngineEffect } from '../../../contract/doctor';
import { jsonNumber, type JsonObject } from '../../codecs/json';
import { listAt, longAt } from '../catalogs/metadata/fields';
import {
  fieldIds,
  formatVersion,
  highestPartitionId,
  schemasOf,
  specsOf,
} from '../catalogs/metadata/state';
import { FIRST_PARTITION_ID } from '../metadata/partition-spec';
import {
  cannotOpen,
  effect,
  inferred,
  JAVA,
  lossless,
  OTHERS,
  type MetadataInvariant,
} from './invariant';

/** Writers take the next number from a counter, so one that is too low hands a number out twice. */

interface Counter {
  key: string;
  /** The first format version that requires it. */
  since: number;
  /** The values that it must not be below. */
  used: (json: JsonObject) => bigint[];
  /** Its value while nothing is used. */
  start: bigint;
  affects: EngineEffect[];
}

const most = (values: bigint[], floor: bigint) => values.reduce((a, b) => (b > a ? b : a), floor);

function counter({ key, since, used, start, affects }: Counter): MetadataInvariant {
  return {
    code: 'counter-low',
    source: `Iceberg spec, Table Metadata Fields: ${key}`,
    affects,
    spoilsCommits: true,
    check(json) {
      const [value, taken] = [longAt(json, key), used(json)];
      if (value === undefined ? formatVersion(json) < since : most(taken, value) === value)
        return null;
      const least = most(taken, start);
      const number = least > Number.MAX_SAFE_INTEGER ? jsonNumber(least) : Number(least);
      return {
        title: `The counter ${key} is ${value === undefined ? 'missing' : 'too low'}`,
        evidence: [`It is ${value ?? 'missing'}, and what the table holds needs ${least}.`],
        ...(value === undefined && { affects: cannotOpen(JAVA) }),
        repair: lossless(`Set ${key} to ${least}.`, { ...json, [key]: number }),
      };
    },
  };
}

const sequenceNumbers = (json: JsonObject) =>
  listAt(json, 'snapshots').map((snapshot) => longAt(snapshot, 'sequence-number') ?? 0n);

const unnumberedInVersion1: MetadataInvariant = {
  code: 'metadata-invalid',
  source: "Java's TableMetadata: sequence numbers must be 0 in version 1",
  affects: cannotOpen(JAVA),
  check(json) {
    if (formatVersion(json) > 1 || most(sequenceNumbers(json), 0n) === 0n) return null;
    const version = 'next-row-id' in json ? 3 : 2;
    return {
      title: 'A table of format version 1 has sequence numbers',
      evidence: ['format-version is 1, and only later versions number their snapshots.'],
      repair: inferred(`Set format-version to ${version}.`, { ...json, 'format-version': version }),
    };
  },
};

export const COUNTER_INVARIANTS = [
  unnumberedInVersion1,
  counter({
    key: 'last-sequence-number',
    since: 2,
    used: sequenceNumbers,
    start: 0n,
    affects: [
      ...cannotOpen(JAVA),
      ...effect(['PyIceberg'], 'Reuses a sequence number, so deletes apply to the wrong rows.'),
    ],
  }),
  counter({
    key: 'last-column-id',
    since: 1,
    used: (json) => schemasOf(json).flatMap(fieldIds).map(BigInt),
    start: 0n,
    affects: effect(
      OTHERS,
      "Give the next new column an old one's id, and with it that one's values.",
    ),
  }),
  counter({
    key: 'last-partition-id',
    since: 2,
    used: (json) =>
      [highestPartitionId(specsOf(json))].filter((id) => id >= FIRST_PARTITION_ID).map(BigInt),
    start: BigInt(FIRST_PARTITION_ID - 1),
    affects: effect(OTHERS, "Give the next new partition field an old one's id."),
  }),
  counter({
    key: 'next-row-id',
    since: 3,
    used: (json) =>
      listAt(json, 'snapshots').flatMap((snapshot) => {
        const first = longAt(snapshot, 'first-row-id');
        return first === undefined ? [] : first + (longAt(snapshot, 'added-rows') ?? 0n);
      }),
    start: 0n,
    affects: effect(JAVA, 'Give new rows the ids of existing ones.'),
  }),
];

import { warning } from '../../../contract/plans';
import { isJsonObject, jsonNumber, member, type Json, type JsonObject } from '../../codecs/json';
import { listAt, longAt, numberAt, objectAt, textAt, without } from '../catalogs/metadata/fields';
import { currentSnapshotId, schemasOf } from '../catalogs/metadata/state';
import { MAIN } from '../metadata/table-metadata';
import {
  cannotOpen,
  effect,
  EVERY,
  inferred,
  JAVA,
  lossless,
  objectsAt,
  OTHERS,
  withEach,
  type MetadataInvariant,
} from './invariant';

/** Snapshots, and the branches and tags that name them. */

const idOf = (item: Json | undefined) => longAt(item, 'snapshot-id');

const indexes = new WeakMap<JsonObject, Map<bigint | undefined, JsonObject>>();

export function snapshotsById(json: JsonObject): Map<bigint | undefined, JsonObject> {
  const index =
    indexes.get(json) ?? new Map(objectsAt(json, 'snapshots').map((one) => [idOf(one), one]));
  indexes.set(json, index);
  return index;
}

const mainIsCurrent: MetadataInvariant = {
  code: 'metadata-invalid',
  source: "Iceberg spec, Table Metadata Fields: refs, and Java's TableMetadata.validateRefs",
  affects: cannotOpen(EVERY),
  check(json) {
    const snapshots = snapshotsById(json);
    const [current, main] = [currentSnapshotId(json), idOf(member(json.refs, MAIN))];
    if ((main ?? current) === current && (current === undefined || snapshots.has(current)))
      return null;
    const logged = idOf(listAt(json, 'snapshot-log').at(-1));
    const known = [current, main].filter((id) => id !== undefined && snapshots.has(id));
    const id = known.length === 1 ? known[0] : known.find((one) => one === logged);
    const found = {
      title: 'The current snapshot and the main branch do not name one snapshot',
      evidence: [
        `current-snapshot-id is ${current ?? 'not set'}, and the main branch is ${main === undefined ? 'absent' : `at ${main}`}.`,
        `The snapshot log ends at ${logged ?? 'no snapshot'}.`,
      ],
    };
    if (id === undefined || id !== (logged ?? id)) return found;
    const ref = { ...objectAt(json.refs, MAIN), type: 'branch', 'snapshot-id': jsonNumber(id) };
    return {
      ...found,
      repair: inferred(`Make both name snapshot ${id}.`, {
        ...json,
        'current-snapshot-id': jsonNumber(id),
        refs: { ...objectAt(json, 'refs'), [MAIN]: ref },
      }),
    };
  },
};

const refsExist: MetadataInvariant = {
  code: 'ref-invalid',
  source: "Java's TableMetadata.validateRefs",
  affects: cannotOpen(JAVA),
  check(json) {
    const refs = objectAt(json, 'refs');
    const dangling = Object.keys(refs).filter(
      (name) => name !== MAIN && !snapshotsById(json).has(idOf(refs[name])),
    );
    if (dangling.length === 0) return null;
    return {
      title: 'A branch or tag names a snapshot that the table lacks',
      evidence: dangling.map((name) => `${name} is at ${idOf(refs[name]) ?? 'no snapshot'}.`),
      repair: inferred(
        `Remove ${dangling.join(', ')}.`,
        { ...json, refs: without(refs, ...dangling) },
        warning(
          'ref-removed',
          'If its snapshot is still in the table under another id, create the branch or tag again.',
        ),
      ),
    };
  },
};

const BRANCH_SETTINGS = ['min-snapshots-to-keep', 'max-snapshot-age-ms'];

function soundRef(name: string, ref: JsonObject): JsonObject {
  const isBranch = name === MAIN || textAt(ref, 'type')?.toLowerCase() !== 'tag';
  const invalid = [...BRANCH_SETTINGS, 'max-ref-age-ms'].filter(
    (key) =>
      (ref[key] ?? null) !== null &&
      ((longAt(ref, key) ?? 0n) <= 0n || (!isBranch && BRANCH_SETTINGS.includes(key))),
  );
  const type = isBranch ? 'branch' : 'tag';
  return invalid.length === 0 && ref.type === type ? ref : { ...without(ref, ...invalid), type };
}

const refSettings: MetadataInvariant = {
  code: 'ref-invalid',
  source: 'Iceberg spec, Snapshot References',
  affects: effect(OTHERS, 'Cannot open the table, or cannot write to that branch.'),
  check(json) {
    const refs = objectAt(json, 'refs');
    const mended = Object.entries(refs).flatMap(([name, ref]): [string, JsonObject][] =>
      isJsonObject(ref) && soundRef(name, ref) !== ref ? [[name, soundRef(name, ref)]] : [],
    );
    if (mended.length === 0) return null;
    return {
      title: 'A branch or tag has an invalid type or retention setting',
      evidence: mended.map(([name]) => `${name} has a type or a setting that it cannot have.`),
      repair: inferred(
        'Drop the invalid settings, and take a ref of no valid type for a branch.',
        { ...json, refs: { ...refs, ...Object.fromEntries(mended) } },
        warning('retention-reset', "The table's own retention settings apply in their place."),
      ),
    };
  },
};

/** An invariant of single snapshots. `fault` ends a sentence that starts with the snapshot. */
function ofEach(rule: {
  source: string;
  affects: MetadataInvariant['affects'];
  title: string;
  fault: (json: JsonObject) => (snapshot: JsonObject) => string | false;
  /** Whether it is damage only in the current snapshot. */
  isOfCurrent?: true;
  repair?: [summary: string, mend: (snapshot: JsonObject) => JsonObject];
}): MetadataInvariant {
  const { source, affects, title, isOfCurrent, repair } = rule;
  return {
    code: 'snapshot-invalid',
    source,
    affects,
    check(json) {
      const faultOf = rule.fault(json);
      const faulty = objectsAt(json, 'snapshots').filter(faultOf);
      if (faulty.length === 0) return null;
      return {
        title,
        evidence: faulty.map((one) => `Snapshot ${idOf(one) ?? ''} ${faultOf(one) || ''}.`),
        isAdvice: isOfCurrent && !faulty.some((one) => idOf(one) === currentSnapshotId(json)),
        ...(repair && {
          repair: lossless(
            repair[0],
            withEach(json, 'snapshots', (one) => (faultOf(one) ? repair[1](one) : one)),
          ),
        }),
      };
    },
  };
}

const OPERATIONS = ['append', 'replace', 'overwrite', 'delete'];

const operations = ofEach({
  source: 'Iceberg spec, Snapshots: operation',
  affects: cannotOpen(['PyIceberg']),
  title: 'A snapshot has an unknown operation',
  fault: () => (snapshot) => {
    const operation = textAt(snapshot.summary, 'operation');
    return operation !== undefined && !OPERATIONS.includes(operation) && `says "${operation}"`;
  },
  repair: [
    'Call it an overwrite, of which readers assume nothing.',
    (one) => ({ ...one, summary: { ...objectAt(one, 'summary'), operation: 'overwrite' } }),
  ],
});

const schemaIds = ofEach({
  source: "Java's SnapshotUtil.schemaFor",
  affects: effect(JAVA, 'Cannot read that snapshot.'),
  title: 'A snapshot names a schema that the table lacks',
  fault(json) {
    const known = new Set(schemasOf(json).map((schema) => numberAt(schema, 'schema-id') ?? 0));
    return (snapshot) => {
      const id = numberAt(snapshot, 'schema-id');
      return id !== undefined && !known.has(id) && `names schema ${id}`;
    };
  },
  isOfCurrent: true,
  repair: ['Let it be read with the current schema.', (one) => without(one, 'schema-id')],
});

const rowRanges = ofEach({
  source: "Iceberg spec, Snapshot Row IDs, and Java's BaseSnapshot",
  affects: cannotOpen(JAVA),
  title: 'A snapshot has an invalid range of row ids',
  fault: () => (snapshot) => {
    const [first, added] = [longAt(snapshot, 'first-row-id'), longAt(snapshot, 'added-rows')];
    const isValid = (first ?? 0n) >= 0n && (added ?? (first === undefined ? 0n : -1n)) >= 0n;
    return !isValid && `has first-row-id ${first ?? 'unset'} and added-rows ${added ?? 'unset'}`;
  },
});

const noCycles = ofEach({
  source: "Java's SnapshotUtil.ancestorsOf, which follows parents until one is absent",
  affects: effect(OTHERS, "Never finish walking the table's history."),
  title: 'A snapshot is its own ancestor',
  fault(json) {
    const snapshots = snapshotsById(json);
    const line = new Set<JsonObject>();
    let next = snapshots.get(currentSnapshotId(json));
    for (; next && !line.has(next); next = snapshots.get(longAt(next, 'parent-snapshot-id')))
      line.add(next);
    const last = next && [...line].at(-1);
    return (snapshot) => snapshot === last && 'has a parent that descends from it';
  },
  repair: ['Leave it without a parent.', (one) => without(one, 'parent-snapshot-id')],
});

const ownList = ofEach({
  source: 'Iceberg spec, Manifest Lists: a new list is written for each snapshot',
  affects: effect(EVERY, 'Read the rows of another snapshot.'),
  title: 'Two snapshots with different totals have one manifest list',
  fault(json) {
    const current = snapshotsById(json).get(currentSnapshotId(json));
    const list = textAt(current, 'manifest-list');
    const rows = (snapshot?: JsonObject) => textAt(snapshot?.summary, 'total-records');
    // A snapshot that changes no files could do with its parent's list.
    const changesFiles = Object.keys(objectAt(current, 'summary')).some((key) =>
      /^(added|deleted|removed)-\w+-files$/.test(key),
    );
    return (snapshot) =>
      changesFiles &&
      list !== undefined &&
      snapshot['manifest-list'] === list &&
      rows(snapshot) !== rows(current) &&
      // Writers put a snapshot's id in the name of its list.
      !list.includes(`-${idOf(current) ?? ''}-`) &&
      "has the current snapshot's manifest list";
  },
});

const risingNumbers: MetadataInvariant = {
  code: 'snapshot-invalid',
  source: 'Iceberg spec, Sequence Numbers',
  affects: effect(EVERY, 'May apply deletes to rows that were added after them.'),
  check(json) {
    const snapshots = snapshotsById(json);
    const numberOf = (snapshot?: JsonObject) => numberAt(snapshot, 'sequence-number') ?? 0;
    const evidence = [...snapshots.values()].flatMap((snapshot) => {
      const before = numberOf(snapshots.get(longAt(snapshot, 'parent-snapshot-id')));
      return before > 0 && numberOf(snapshot) <= before
        ? `Snapshot ${idOf(snapshot) ?? ''} has the number ${numberOf(snapshot)}, and its parent ${before}.`
        : [];
    });
    if (evidence.length === 0) return null;
    return {
      title: "A snapshot's sequence number is not above its parent's",
      evidence,
      // Deletes go by the numbers in manifest lists, which are checked by themselves.
      isAdvice: true,
      hint: 'Compare those snapshots to see whether they hold the rows that they should.',
    };
  },
};

export const SNAPSHOT_INVARIANTS = [
  mainIsCurrent,
  refsExist,
  refSettings,
  operations,
  schemaIds,
  rowRanges,
  noCycles,
  ownList,
  risingNumbers,
];

import { parseJson, type Json } from '../../codecs/json';
import { orUndefined } from '../../util/or-undefined';
import { numberAt, textAt } from '../catalogs/metadata/fields';
import { countEntries, type ManifestEntry } from '../manifests/entry';
import {
  Content,
  holdsDeletes,
  liveFileCount,
  Status,
  type ManifestCounts,
  type ManifestFile,
} from '../manifests/layout';
import { fileCount } from '../manifests/snapshot-manifests';
import { isActive, type SpecField } from '../metadata/partition-spec';
import { summaryNumber, type SnapshotRecord } from '../metadata/table-metadata';
import { effect, EVERY, inferred, JAVA, lossless, OTHERS } from './invariant';
import { liveIn, RESTATE, type RowInvariant } from './listed-manifest';
import { partitionSummaries } from './partition-summaries';

export function confirmedBySummary(record: SnapshotRecord, rows: ManifestFile[]): boolean {
  return (['data', 'delete'] as const).every(
    (kind) => fileCount(rows, kind) === summaryNumber(record, `total-${kind}-files`),
  );
}

/** With the list and the summary against it, the manifest is what is wrong. */
const liveFiles: RowInvariant = {
  code: 'manifest-torn',
  source: 'Iceberg spec, Manifest Lists and Optional Snapshot Summary Fields',
  affects: effect(EVERY, 'Miss rows, or show deleted ones.'),
  check({ row, entries, isConfirmed }) {
    const [recorded, found] = [liveFileCount(row), liveIn(entries).length];
    if (!isConfirmed || recorded === null || recorded === found) return null;
    return {
      title: 'A manifest has other live files than its snapshot records',
      evidence: [`It has ${found}, and the list and the summary agree on ${recorded}.`],
    };
  },
};

const specId: RowInvariant = {
  code: 'manifest-misrecorded',
  source: 'Iceberg spec, Manifests and Manifest Lists: partition_spec_id',
  affects: effect(EVERY, 'Fail, or skip files by the wrong partitioning.'),
  check({ metadata, row, entries }) {
    const own = entries[0]?.source.header.specId;
    const [listed, declared] = [row.partition_spec_id, own].map((id) =>
      metadata.specs.get(id ?? -1),
    );
    const ids = entries[0]?.source.codec.tupleIds ?? [];
    const fits = (spec = listed) =>
      spec?.fields.length === ids.length &&
      spec.fields.every(({ id }, at) => id === (ids[at] ?? id));
    // Some writers put 0 in every header, so it counts only where the partition tuple agrees.
    const isOther = declared !== undefined && fits(declared) && !fits();
    if (listed && !isOther) return null;
    return {
      title: 'A manifest is listed under the wrong partition spec',
      evidence: [
        `The list says spec ${row.partition_spec_id}, ${isOther ? `and the manifest ${declared.id}` : 'which the table lacks'}.`,
      ],
      ...(isOther && { repair: lossless(RESTATE, { partition_spec_id: declared.id }) }),
    };
  },
};

const specUnchanged: RowInvariant = {
  code: 'spec-invalid',
  source: 'Iceberg spec, Partition Evolution: a changed spec gets a new id',
  affects: effect(EVERY, 'Skip files that hold matching rows, or give a column wrong values.'),
  check({ metadata, row, entries }) {
    const { spec: text = '', specId: id } = entries[0]?.source.header ?? {};
    const spec = metadata.specs.get(row.partition_spec_id);
    const declared = spec && spec.id === id && orUndefined(() => parseJson(text));
    if (!spec || !Array.isArray(declared)) return null;
    const isSame = (field: SpecField, written: Json | undefined) =>
      !isActive(field) ||
      (textAt(written, 'transform')?.toLowerCase() === field.transformName &&
        (metadata.formatVersion === 1 ||
          (numberAt(written, 'field-id') ?? field.id) === field.id) &&
        (numberAt(written, 'source-id') ?? field.sourceId) === field.sourceId);
    const changed = spec.fields.filter((field, index) => !isSame(field, declared[index]));
    if (changed.length === 0) return null;
    return {
      title: 'A partition spec is not the one that its files were written with',
      evidence: [
        `Spec ${spec.id} has ${changed.map((one) => one.description).join(', ')}, and the manifest was written with ${text}.`,
      ],
    };
  },
};

const sequenceNumber: RowInvariant = {
  code: 'manifest-misrecorded',
  source: 'Iceberg spec, Sequence Number Inheritance',
  affects: effect(EVERY, 'Apply deletes to the wrong rows.'),
  check({ metadata, row, hasDeletes }) {
    const recorded = row.sequence_number ?? 0;
    const author = metadata.snapshots.get(String(row.added_snapshot_id));
    // An author whose own number is out of order is no witness.
    const isSound =
      author && author.sequenceNumber > (metadata.parentOf(author)?.sequenceNumber ?? 0);
    const isAhead = recorded > metadata.lastSequenceNumber;
    if (!isAhead && (!isSound || author.sequenceNumber === recorded)) return null;
    return {
      title: 'A manifest is listed with the wrong sequence number',
      evidence: [
        `The list says ${recorded}, and ${isSound ? `snapshot ${author.id}, which added it, has ${author.sequenceNumber}` : `the table's last is ${metadata.lastSequenceNumber}`}.`,
      ],
      isAdvice: !isAhead && !hasDeletes,
      ...(isSound && {
        repair: inferred("Commit a snapshot that lists it with its author's number.", {
          sequence_number: author.sequenceNumber,
        }),
      }),
    };
  },
};

const validEntries: RowInvariant = {
  code: 'metadata-invalid',
  source: 'Iceberg spec, Manifest Entry Fields and Data File Fields',
  affects: effect(OTHERS, 'Cannot plan a scan, or apply deletes to the wrong rows.'),
  check({ metadata, entries }) {
    const faultOf = ({ status, content, file, isLive, recordedSequenceNumber }: ManifestEntry) => {
      if (status < Status.existing || status > Status.deleted) return `the status ${status}`;
      if (content < Content.data || content > Content.equalityDeletes)
        return `the content ${content}`;
      if (isLive && recordedSequenceNumber === null) return 'no sequence number';
      if (file.file_path === '') return 'no path';
      if (!/^(parquet|orc|avro|puffin)$/i.test(file.file_format))
        return `the format "${file.file_format}"`;
      return isLive && (recordedSequenceNumber ?? 0) > metadata.lastSequenceNumber
        ? "a sequence number above the table's last"
        : null;
    };
    const evidence = entries
      .filter(faultOf)
      .map((entry) => `The entry for ${entry.file.file_path} has ${faultOf(entry) ?? ''}.`);
    return evidence.length > 0 ? { title: 'A manifest holds an invalid entry', evidence } : null;
  },
};

const content: RowInvariant = {
  code: 'manifest-misrecorded',
  source: 'Iceberg spec, Manifests: one holds data files or delete files, not both',
  affects: effect(EVERY, 'Take data files for delete files, or the reverse.'),
  check({ row, entries }) {
    const kinds = new Set(entries.map((entry) => Number(entry.content !== Content.data)));
    const [kind] = kinds;
    if (kind === undefined || (kinds.size === 1 && kind === (row.content ?? 0))) return null;
    // The header tells a wrong row from a wrong entry.
    const isRowWrong =
      kinds.size === 1 && entries[0]?.source.header.content !== (kind ? 'data' : 'deletes');
    return {
      title: 'A manifest is listed with the wrong kind of content',
      evidence: [
        `The list says ${holdsDeletes(row) ? 'deletes' : 'data'}, and not all its entries are that.`,
      ],
      ...(isRowWrong && { repair: lossless(RESTATE, { content: kind }) }),
    };
  },
};

const counts: RowInvariant = {
  code: 'manifest-misrecorded',
  source: "Iceberg spec, Manifest Lists, and Java's ManifestGroup, which skips by the counts",
  affects: effect(OTHERS, 'Show wrong counts in metadata tables, and plan with them.'),
  check(listed) {
    const { row, entries } = listed;
    if (liveFiles.check(listed)) return null;
    if (entries.length === 0 || entries.some(({ records }) => records === null)) return null;
    const actual = countEntries(entries);
    const wrong = (Object.keys(actual) as (keyof ManifestCounts)[]).filter(
      (key) => (row[key] ?? actual[key]) !== actual[key],
    );
    if (wrong.length === 0) return null;
    const isSkipped =
      (row.added_files_count ?? 1) <= 0 &&
      (row.existing_files_count ?? 1) <= 0 &&
      liveIn(entries).length > 0;
    return {
      title: 'A manifest is listed with wrong counts',
      evidence: wrong.map(
        (key) => `${key} is ${row[key] ?? ''}, and its entries make ${actual[key]}.`,
      ),
      isAdvice: !isSkipped,
      ...(isSkipped && {
        affects: effect(OTHERS, 'Take the manifest for empty, and drop it with their next commit.'),
      }),
      repair: lossless(RESTATE, actual),
    };
  },
};

const oldestEntry: RowInvariant = {
  code: 'manifest-misrecorded',
  source:
    "Java's MergingSnapshotProducer, which drops deletes older than every min_sequence_number",
  affects: effect(JAVA, 'May drop delete files that still apply with their next commit.'),
  check({ row, entries, hasDeletes }) {
    const recorded = row.min_sequence_number ?? 0;
    const oldest = liveIn(entries).reduce(
      (least, entry) => Math.min(least, entry.recordedSequenceNumber ?? least),
      recorded,
    );
    if (oldest === recorded) return null;
    return {
      title: 'A manifest is listed as younger than its files',
      evidence: [`min_sequence_number is ${recorded}, and one of its files has ${oldest}.`],
      isAdvice: !hasDeletes || holdsDeletes(row),
      repair: lossless(RESTATE, { min_sequence_number: oldest }),
    };
  },
};

/** Avro's reader in Java refuses a file that is said to be shorter than its magic number. */
const SHORTEST_READ = 4;

const length: RowInvariant = {
  code: 'manifest-misrecorded',
  source: 'Iceberg spec, Manifest Lists: manifest_length',
  affects: effect(['Trino'], 'May fail to read the manifest, since it trusts the recorded length.'),
  check({ row, entries }) {
    const actual = entries[0]?.source.length ?? row.manifest_length;
    if (actual === row.manifest_length) return null;
    const isRefused = row.manifest_length < SHORTEST_READ;
    return {
      title: 'A manifest is listed with the wrong length',
      evidence: [`The list says ${row.manifest_length} bytes, and it has ${actual}.`],
      isAdvice: !isRefused,
      ...(isRefused && { affects: effect(JAVA, 'Cannot read the manifest.') }),
      repair: lossless(RESTATE, { manifest_length: actual }),
    };
  },
};

/** In this order: entries inherit their spec and sequence number from the row. */
export const ROW_INVARIANTS = [
  specId,
  specUnchanged,
  sequenceNumber,
  validEntries,
  content,
  liveFiles,
  counts,
  oldestEntry,
  partitionSummaries,
  length,
];

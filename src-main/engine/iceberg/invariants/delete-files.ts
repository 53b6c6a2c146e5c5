import type { EngineEffect, FindingCode } from '../../../contract/doctor';
import { warning } from '../../../contract/plans';
import { baseName } from '../../storage/locations';
import { REFERENCED_FILE, type PuffinFooter } from '../doctor/puffin';
import { covers, pathBounds } from '../files/delete-index';
import type { ManifestEntry } from '../manifests/entry';
import type { ContentFile } from '../manifests/layout';
import type { TableState } from '../state';
import { effect, EVERY, JAVA, type Offer } from './invariant';

/** A vector or position delete file, and one live data file that it is meant for. */
export interface DeleteLink {
  deletes: ManifestEntry;
  data: ManifestEntry;
  /** How the delete file itself spells the data file's path. */
  path: string;
  /** Whether the path was read from the delete file, and not only from its entry. */
  isRead: boolean;
  /** The one data file that the manifest entry confines it to, if any. */
  scope: string | undefined;
  /** Of a vector. Null if it has not been read. */
  footer: PuffinFooter | 'bare' | null;
  /** How many vectors the data file has. */
  vectors: number;
}

/** Each is mended by writing the data file's deleted positions anew, as one file. */
export interface DeleteInvariant {
  code: FindingCode;
  source: string;
  affects: EngineEffect[];
  title: string;
  repair: Offer;
  /** The evidence, if the link breaks it. */
  check(link: DeleteLink, state: TableState): string | false;
}

const nameOf = ({ file }: ManifestEntry) => baseName(file.file_path);

/** A vector's entry, with its place and count as the footer of its Puffin file has them. */
export function asInFooter({ deletes: { file }, path, footer }: DeleteLink): ContentFile {
  const blobs = footer === 'bare' ? [] : (footer?.blobs ?? []);
  const own = blobs.filter(({ properties }) => properties?.[REFERENCED_FILE] === path);
  const blob = own.find(({ offset }) => offset === file.content_offset) ?? own[0];
  if (!blob) return file;
  return {
    ...file,
    content_offset: blob.offset,
    content_size_in_bytes: blob.length,
    record_count: Number(blob.properties?.cardinality ?? file.record_count),
  };
}

const REWRITE: Offer = { grade: 'lossless', summary: 'Write the same deletes again, correctly.' };
const APPLY: Offer = {
  grade: 'inferred',
  summary: 'Write the deletes again, so that they apply to the data file.',
  risks: [
    warning('deletes-apply', 'Rows that were once deleted, and can be read today, go again.'),
  ],
};

export const DELETE_INVARIANTS: DeleteInvariant[] = [
  {
    code: 'vector-duplicated',
    source: 'Iceberg spec, Deletion Vectors: at most one for a data file in a snapshot',
    affects: effect([...JAVA, 'Lakewright'], 'Cannot plan a scan.'),
    title: 'A data file has several deletion vectors',
    repair: {
      grade: 'lossless',
      summary: 'Merge them into one, so that all their rows stay deleted.',
    },
    check: ({ deletes, data, vectors }) =>
      deletes.isVector &&
      vectors > 1 &&
      `${nameOf(deletes)} holds one of the ${vectors} vectors of ${nameOf(data)}.`,
  },
  {
    code: 'vector-unframed',
    source: 'Puffin spec, File structure',
    affects: effect(['PyIceberg'], 'Cannot read the rows of that data file.'),
    title: 'A deletion vector is not in a Puffin file',
    repair: REWRITE,
    check: ({ deletes, footer }) =>
      footer === 'bare' && `${nameOf(deletes)} holds a sound vector, and no Puffin footer.`,
  },
  {
    code: 'delete-file-misrecorded',
    source: "Iceberg spec, Data File Fields: a vector's offset and size must match the footer's",
    affects: effect([...JAVA, 'Lakewright'], 'Cannot read the rows of that data file.'),
    title: "A deletion vector's entry disagrees with its Puffin file",
    repair: REWRITE,
    check(link) {
      const [recorded, actual] = [link.deletes.file, asInFooter(link)];
      const keys = ['content_offset', 'content_size_in_bytes', 'record_count'] as const;
      const key = keys.find((one) => recorded[one] !== actual[one]);
      return (
        key !== undefined &&
        `The entry for ${nameOf(link.deletes)} has ${key} ${String(recorded[key])}, and the footer ${String(actual[key])}.`
      );
    },
  },
  {
    code: 'deletes-misdirected',
    source: "Iceberg spec, Scan Planning: the path must equal the data file's file_path",
    affects: effect(EVERY, 'Show the deleted rows.'),
    title: 'Deletes name a data file by an old location',
    repair: APPLY,
    check({ deletes, data, path, scope }) {
      const named = [path, scope ?? path].find((one) => one !== data.file.file_path);
      return (
        named !== undefined &&
        `${nameOf(deletes)} names ${named}, and the table has ${data.file.file_path}.`
      );
    },
  },
  {
    code: 'delete-file-misrecorded',
    source: 'Iceberg spec, Data File Fields: lower_bounds and upper_bounds',
    affects: effect(
      ['PyIceberg', 'Lakewright'],
      'Skip the delete file, and show the deleted rows.',
    ),
    title: "A delete file's bounds leave out a data file that it names",
    repair: APPLY,
    check: ({ deletes, path }) =>
      !deletes.isVector &&
      !covers(pathBounds(deletes), Buffer.from(path)) &&
      `${nameOf(deletes)} names ${path}, which lies outside its bounds.`,
  },
  {
    code: 'delete-file-misrecorded',
    source: "Iceberg spec, Data File Fields: record_count, and Java's BaseDeleteLoader",
    affects: [
      ...effect(['PyIceberg'], 'Skips a file of no rows, and shows the deleted rows.'),
      ...effect(JAVA, 'Fail on a negative count.'),
    ],
    title: 'A delete file that has rows is recorded as having none',
    repair: APPLY,
    check: ({ deletes, isRead }) =>
      !deletes.isVector &&
      isRead &&
      deletes.file.record_count < 1 &&
      `The entry for ${nameOf(deletes)} has record_count ${deletes.file.record_count}.`,
  },
  {
    code: 'delete-file-misrecorded',
    source: "Iceberg spec, Scan Planning, and Java's DeleteFileIndex",
    affects: effect(JAVA, 'Cannot plan a scan, or show the deleted rows.'),
    title: 'Deletes are recorded in another partition than their data file, or as older than it',
    repair: APPLY,
    check({ deletes, data, scope }, state) {
      if (deletes.isVector && deletes.sequenceNumber < data.sequenceNumber)
        return `${nameOf(deletes)} has the sequence number ${deletes.sequenceNumber}, and ${nameOf(data)} ${data.sequenceNumber}.`;
      return (
        scope !== undefined &&
        state.partitionKeyOf(deletes) !== state.partitionKeyOf(data) &&
        `${nameOf(deletes)} is not in the partition of ${nameOf(data)}.`
      );
    },
  },
];

/** Mended by correcting the entry. */
export const DELETE_FILE_SIZE = {
  code: 'delete-file-misrecorded',
  source: 'Iceberg spec, Data File Fields: file_size_in_bytes',
  affects: effect(JAVA, 'Look for the footer at the recorded size, and fail.'),
  title: 'A delete file is recorded with the wrong size',
  repair: { grade: 'lossless', summary: 'Record the true size.' },
} satisfies Omit<DeleteInvariant, 'check'>;

/** Mended by recording no metrics, so that no engine skips the file. */
export const EQUALITY_METRICS = {
  code: 'delete-file-misrecorded',
  source: "Iceberg spec, Data File Fields, and Java's DeleteFileIndex, which skips by the metrics",
  affects: effect(JAVA, 'Skip the delete file, and show the deleted rows.'),
  title: "An equality delete file's metrics leave out keys that it holds",
  repair: { ...APPLY, summary: 'Record the file without its metrics, so that it applies.' },
} satisfies Omit<DeleteInvariant, 'check'>;

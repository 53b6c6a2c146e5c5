import type { FindingCode } from '../../../contract/doctor';
import { count, plural } from '../../../contract/text';
import { hasReadableRows, isParquet, type DataFile } from '../../model/data-file';
import type { StoredDeletes } from '../../model/deletes';
import type { Correction } from '../../model/doctor';
import { INTEGER_BITS, pathName, typeName, type FieldPath } from '../../model/schema';
import { signed } from '../../model/scalars';
import type { FooterStatistics } from '../../scan/footer-statistics';
import { faultOf } from '../../scan/presence';
import type { Entry } from '../../storage/storage';
import type { Reading } from './file-reader';
import { compareStatistics, withoutOldBounds, type WrongStatistic } from './statistics-check';

/** What is wrong with a data file, or with one of its delete files. */
export interface FileFault {
  code: FindingCode;
  /** The file at fault. */
  location: string;
  evidence: string[];
  file: DataFile;
  deletes?: StoredDeletes;
  /** Set for a file that decodes whole, and of which metadata says something untrue. */
  correction?: Omit<Correction, 'file'>;
  statistics?: WrongStatistic[];
  /** Set where the file, and not the metadata, may be what has changed. */
  doubt?: 'may-be-altered' | 'is-another-file';
  /** For a size: it is less than that of the file's footer alone. */
  hidesRows?: boolean;
  /** For a file that is whole, with a value that only some engines read. */
  isReadElsewhere?: boolean;
  /** For statistics: the rows were not read, so there is no correction. */
  isUnmeasured?: boolean;
  hint?: string;
}

const STATED_WRONGLY = new Set<FindingCode>([
  'data-file-size',
  'data-file-rows',
  'data-file-statistics',
  'data-file-nanoseconds',
  'data-file-nulls',
  'data-file-partition',
]);

/** Whether the fault keeps us from reading the file's live rows. */
export const isUnreadable = ({ code }: FileFault): boolean => !STATED_WRONGLY.has(code);

export const sentencesOf = (wrong: WrongStatistic[]) => wrong.map(({ sentence }) => sentence);

/** Whether a footer gives cause to read the rows, which alone decide. */
export function isDoubtful(file: DataFile, footer: FooterStatistics | null): boolean {
  if (!footer) return true;
  const isStored = ([top]: FieldPath) => top !== undefined && file.constant(top) === undefined;
  return (
    footer.records !== (file.records ?? footer.records) ||
    footer.mistyped.some((field) => isStored([field])) ||
    footer.overflowing.some(({ path }) => isStored(path)) ||
    compareStatistics(file, footer).length > 0
  );
}

/**
 * A column that had values, and reads as null, in a file with a column that the schema does not
 * find. Its statistics are then the last evidence of those values, and must not be recomputed.
 */
export function unfoundFault(file: DataFile, footer?: FooterStatistics | null): FileFault | null {
  const hadValues = (path: FieldPath) =>
    path[0] !== undefined &&
    file.constant(path[0]) === undefined &&
    file.statisticsRange(path).min !== undefined;
  const evidence = (footer?.hasUnfound ? footer.lacking : [])
    .filter(hadValues)
    .map(
      (path) =>
        `Statistics say that ${pathName(path)} has values, and no column of the file is found for it.`,
    );
  // Readers that go by the id find these values, and those that go by the name do not.
  for (const path of footer?.misnamed ?? [])
    evidence.push(`The file has the field id of ${pathName(path)} under another name.`);
  if (evidence.length === 0) return null;
  evidence.push('The file has a column that the schema lacks, which may hold them.');
  const hint =
    'Undo the change to the schema or its name mapping, or name a backup folder that has the file.';
  return {
    code: 'data-file-types',
    location: file.location,
    evidence,
    file,
    isReadElsewhere: true,
    hint,
  };
}

export function nanosecondsFault(file: DataFile, footer?: FooterStatistics | null): FileFault[] {
  const evidence = (footer?.nanoseconds ?? []).map(
    (path) => `${pathName(path)} is stored in nanoseconds, and the schema says microseconds.`,
  );
  const { location } = file;
  return evidence.length === 0
    ? []
    : [{ code: 'data-file-nanoseconds', location, evidence, file, isReadElsewhere: true }];
}

/** Unsigned values are the usual cause. The hint names the narrowest type that holds them. */
function overflowOf(footer: FooterStatistics | undefined): Partial<FileFault> {
  const [first] = footer?.overflowing ?? [];
  const type = first?.path.at(-1)?.type;
  if (!first || !type) return {};
  const fits = (bits: number) =>
    [first.min, first.max].every((bound) => signed(bound, bits) !== undefined);
  const wider = fits(INTEGER_BITS.short)
    ? 'smallint'
    : fits(INTEGER_BITS.int)
      ? 'int'
      : fits(INTEGER_BITS.long)
        ? 'bigint'
        : 'decimal(20,0)';
  const name = pathName(first.path);
  const column = first.path.map((field) =>
    /^\w+$/.test(field.name) ? field.name : `\`${field.name.replaceAll('`', '``')}\``,
  );
  return {
    evidence: [`It holds values of ${name} that the type ${typeName(type)} cannot hold.`],
    hint: `Widen the column, and every row reads: ALTER COLUMN ${column.join('.')} TYPE ${wider}.`,
  };
}

/** The fault of a file whose rows were not read, or not to the end. */
export function storageFault(
  file: DataFile,
  entry: Entry | null,
  reading?: Reading,
): FileFault | null {
  const { location, size } = file;
  const mismatch = faultOf({ location, size: { exactly: size } }, entry);
  const fault = (code: FindingCode, ...evidence: string[]): FileFault => ({
    code,
    location,
    evidence: [...(mismatch === null ? [] : [`It ${mismatch}.`]), ...evidence],
    file,
  });
  if (entry?.kind !== 'file')
    return { ...fault('data-file-missing'), evidence: ['Storage has no such file.'] };
  if (!hasReadableRows(file)) return entry.size < size ? fault('data-file-torn') : null;
  const decoded = reading?.decoded;
  if (!decoded || 'columns' in decoded) return null;
  if ('mismatch' in decoded) {
    const types = fault('data-file-types', decoded.mismatch);
    return { ...types, isReadElsewhere: true, ...overflowOf(reading.footer) };
  }
  if (decoded.fault === 'declined')
    return fault(
      'data-file-malformed',
      decoded.reason,
      'A lenient reader, parquet-wasm, still decodes every row.',
    );
  return fault(decoded.fault === 'torn' ? 'data-file-torn' : 'data-file-types', decoded.reason);
}

/** A file that decodes whole, as it lies in storage. */
export interface Measured {
  size: number;
  contents: NonNullable<Correction['contents']>;
  footer: FooterStatistics | undefined;
  wrong: WrongStatistic[];
}

/** At most one, since a correction in part would hide the evidence for the rest. */
export function recordedFault(
  file: DataFile,
  { size, contents, footer, wrong }: Measured,
): FileFault[] {
  const { location } = file;
  const { records } = contents;
  const isResized = size !== file.size;
  const isRecounted = file.hasNegativeCount === true || records !== (file.records ?? records);
  const recorded = file.records === null ? 'negative number' : count(file.records);
  const isRestated = isRecounted || wrong.length > 0;
  if (!isResized && !isRestated) return [];
  const columns = contents.columns.map((column) => withoutOldBounds(file, column));
  const hides = wrong.some(({ harm }) => harm === 'hides-rows');
  // Rows that belie their own footer too may have been spoilt after they were written.
  const beliesFooter =
    footer !== undefined &&
    footer.columns.some(({ min }) => min !== undefined) &&
    compareStatistics(file, footer).length === 0;
  const isAnother = isResized && isRecounted && hides && records < (file.records ?? 0);
  const isAltered = isResized || (hides && beliesFooter);
  return [
    {
      code: isRecounted ? 'data-file-rows' : isResized ? 'data-file-size' : 'data-file-statistics',
      location,
      evidence: [
        ...(isResized ? [`It has ${size} bytes, not the recorded ${file.size}.`] : []),
        ...(isRecounted
          ? [`It decodes whole, to ${plural(records, 'row')}, not the recorded ${recorded}.`]
          : isResized
            ? [`It decodes whole, to ${plural(records, 'row')}.`]
            : []),
        ...sentencesOf(wrong),
      ],
      file,
      correction: {
        ...(isResized && { size }),
        ...(isRestated && { contents: { records, columns } }),
      },
      statistics: wrong,
      doubt: isAnother ? 'is-another-file' : isAltered ? 'may-be-altered' : undefined,
      hidesRows: isResized && isParquet(file) && file.size <= (footer?.bytes ?? 0),
    },
  ];
}

import type { EngineEffect, FindingCode, Grade } from '../../../contract/doctor';
import { warning } from '../../../contract/plans';
import { count, listed, plural } from '../../../contract/text';
import { liveRows } from '../../model/data-file';
import type { Fix, Problem } from '../../model/doctor';
import { sum } from '../../model/file-sets';
import { lossOf } from '../../model/findings';
import { relativeTo } from '../../storage/locations';
import { groupBy, groupsByKey } from '../../util/collections';
import type { CommitFix, FileCheckInput } from './commit-fix';
import { sentencesOf, type FileFault } from './file-faults';
import { rewriteOf } from './rewriting';

/** More files with one kind of fault share a finding, which names this many of them. */
const MOST_NAMED = 5;
const MOST_CAUSES = 10;

/** For one file, and for several. */
const TITLES: Partial<Record<FindingCode, [string, string]>> = {
  'data-file-size': ['A data file is not of its recorded size', 'are not of their recorded sizes'],
  'data-file-rows': ["A data file's recorded row count is wrong", 'have wrong recorded row counts'],
  'data-file-statistics': ["A data file's statistics are wrong", 'have wrong statistics'],
  'data-file-nanoseconds': [
    'A data file holds nanoseconds in a microsecond column',
    'hold nanoseconds in a microsecond column',
  ],
  'data-file-nulls': [
    'A data file holds nulls in a required column',
    'hold nulls in a required column',
  ],
  'data-file-partition': [
    'A data file holds rows of another partition',
    'hold rows of other partitions',
  ],
};

const MAY_BE_ALTERED = warning(
  'file-replaced',
  'A file that differs from its record may have been rewritten since its commit. Its rows are taken as they are now.',
);

const harms = ({ statistics = [] }: FileFault) => statistics.map(({ harm }) => harm);

function severityOf({ examination }: FileCheckInput, fault: FileFault): Problem['severity'] {
  if (fault.hidesRows || harms(fault).some((harm) => harm !== 'none')) return 'damage';
  if (fault.code === 'data-file-size') return examination.wrongSize?.severity ?? 'damage';
  return fault.code === 'data-file-statistics' ? 'advice' : 'damage';
}

function effectsOf({ examination }: FileCheckInput, faults: FileFault[]): EngineEffect[] {
  const has = (code: FindingCode) => faults.some((fault) => fault.code === code);
  const found = new Set(faults.flatMap(harms));
  const isTrusted = ({ statistics = [] }: FileFault) =>
    statistics.some(({ harm, isEvident }) => harm === 'hides-rows' && !isEvident);
  const misleadsUs = has('data-file-partition') || faults.some(isTrusted);
  const effects: [boolean, EngineEffect['engines'], string][] = [
    [
      faults.some(({ correction }) => correction?.size !== undefined),
      examination.wrongSize?.failing ?? [],
      examination.wrongSize?.severity === 'advice'
        ? 'Will fail on it once the table is relocated. Relocate it, then repair it.'
        : 'Look for the footer at the recorded size, and fail.',
    ],
    [
      faults.some(({ correction, file }) => file.size < (correction?.size ?? 0)),
      ['Spark'],
      'Can leave out, without an error, the rows that lie beyond the recorded size.',
    ],
    [
      has('data-file-rows'),
      ['Spark', 'delta-rs', 'PyIceberg', 'Lakewright'],
      'Give a wrong count of rows.',
    ],
    [
      found.has('hides-rows') || misleadsUs,
      ['Spark', 'delta-rs', 'PyIceberg', 'Trino', ...(misleadsUs ? (['Lakewright'] as const) : [])],
      'Skip rows that match a filter, in queries, updates and deletes.',
    ],
    [
      found.has('wrong-answer'),
      ['Spark'],
      'Can answer COUNT, MIN and MAX from the wrong statistics.',
    ],
    [
      found.has('fails-filters'),
      ['Spark', 'PyIceberg'],
      'Can fail on a filter by the column, or miss rows.',
    ],
    [has('data-file-nanoseconds'), ['Spark'], 'Fail on any query that reads the column.'],
    [has('data-file-nanoseconds'), ['Lakewright'], 'Read the values to the microsecond.'],
    [
      has('data-file-nulls'),
      ['Spark'],
      'Take the column to have no nulls, and fail or give wrong values.',
    ],
  ];
  return effects.flatMap(([applies, engines, effect]) =>
    applies && engines.length > 0 ? [{ engines, effect }] : [],
  );
}

function gradeOf({ doubt }: FileFault): Grade {
  return doubt === 'is-another-file' ? 'lossy' : doubt ? 'inferred' : 'lossless';
}

function correcting(input: FileCheckInput, faults: FileFault[]): CommitFix | null {
  const corrected = faults.flatMap(({ file, correction }) =>
    correction ? [{ file, ...correction }] : [],
  );
  const [first] = faults;
  if (!first || corrected.length === 0) return null;
  const parts = [
    ...(corrected.some(({ size }) => size !== undefined) ? ['size'] : []),
    ...(first.code === 'data-file-rows' ? ['row count'] : []),
    ...(corrected.some(({ contents }) => contents) ? ['statistics'] : []),
  ];
  const grade = gradeOf(first);
  const whose = faults.length === 1 ? 'the file' : plural(faults.length, 'data file');
  const summary = `Record the true ${listed(parts)} of ${whose}.`;
  const { root, repairedState } = input;
  return {
    grade,
    summary:
      grade === 'lossy'
        ? `${summary} The rows that were recorded are gone, and those that are there now stay.`
        : summary,
    ...(grade !== 'lossless' && { risks: [MAY_BE_ALTERED] }),
    ...(grade === 'lossy' && {
      losses: faults.map(({ file }) => ({
        ...lossOf(root, repairedState.schema, file),
        rows: null,
      })),
    }),
    commit: { added: [], removed: [], corrected },
  };
}

/** Null unless every file can be written again, with a known number of rows. */
function inMicroseconds(input: FileCheckInput, faults: FileFault[]): CommitFix | null {
  const salvaged = faults.flatMap(({ file }) => {
    const [rows, write] = [liveRows(file), rewriteOf(input, file)];
    return rows === null || typeof write === 'string' ? [] : [{ from: file, rows, write }];
  });
  if (salvaged.length < faults.length || input.examination.lossRefusal !== undefined) return null;
  return {
    grade: 'lossy',
    summary: 'Write every row again in microseconds, and give up any finer digits.',
    commit: { added: [], removed: salvaged.map(({ from }) => from), corrected: [], salvaged },
  };
}

function causesOf(fault: FileFault): string[] {
  const { code, file, correction, statistics, evidence } = fault;
  if (!statistics) return evidence;
  const size = correction?.size ?? file.size;
  return [
    ...(size === file.size
      ? []
      : [`The recorded size is too ${file.size < size ? 'small' : 'large'}.`]),
    ...(code === 'data-file-rows' ? ['The file decodes whole, to another number of rows.'] : []),
    ...sentencesOf(statistics),
  ];
}

function sharedEvidence(root: string, faults: FileFault[]): string[] {
  const causes = [...groupsByKey(faults.flatMap(causesOf), (cause) => cause)].sort(
    ([, one], [, other]) => other.length - one.length,
  );
  const named = faults.slice(0, MOST_NAMED).map(({ location }) => relativeTo(root, location));
  return [
    ...causes
      .slice(0, MOST_CAUSES)
      .map(([cause, { length }]) => `${plural(length, 'file')}: ${cause}`),
    ...(causes.length > MOST_CAUSES
      ? [`And ${count(causes.length - MOST_CAUSES)} more causes.`]
      : []),
    `The first of the files are ${listed(named)}.`,
  ];
}

function hintOf({ examination }: FileCheckInput, { code, hint, doubt, isUnmeasured }: FileFault) {
  if (isUnmeasured) return 'There is too much to read unasked. A deep repair measures these files.';
  if (code === 'data-file-nanoseconds') return 'Have the job that wrote it write microseconds.';
  const backup = 'If a backup has the file as it was recorded, name its folder.';
  return hint ?? examination.commitRefusal ?? (doubt === 'is-another-file' ? backup : undefined);
}

function problemOf(
  input: FileCheckInput,
  first: FileFault,
  faults: FileFault[],
  recovery?: Fix,
): Problem {
  const { root, examination, repairedState } = input;
  const { code, location, evidence, file } = first;
  const [one = code, many = code] = TITLES[code] ?? [];
  const isAlone = faults.length === 1;
  const mend = code === 'data-file-nanoseconds' ? inMicroseconds : correcting;
  const { version } = repairedState;
  const from = isAlone ? examination.addedIn?.(file) : undefined;
  const hint = recovery ? undefined : hintOf(input, first);
  const rowsOf = ({ file, correction }: FileFault) =>
    code === 'data-file-rows' ? (correction?.contents?.records ?? null) : liveRows(file);
  return {
    code,
    severity: severityOf(input, first),
    title: isAlone ? one : `${plural(faults.length, 'data file')} ${many}`,
    location: isAlone ? location : root,
    evidence: isAlone ? evidence : sharedEvidence(root, faults),
    versions: version === null ? null : { from: from ?? version, to: version },
    rows: faults.map(rowsOf).reduce(sum, 0),
    affects: effectsOf(input, faults),
    fix: recovery ?? (examination.commitRefusal === null ? mend(input, faults) : null),
    ...(hint !== undefined && { hint }),
  };
}

/** The problems of files that read, and are not as metadata says. */
export function recordedProblems(
  input: FileCheckInput,
  faults: FileFault[],
  recoveries: Map<FileFault, Fix>,
): Problem[] {
  const kindOf = (fault: FileFault) =>
    recoveries.has(fault)
      ? fault.location
      : [fault.code, severityOf(input, fault), gradeOf(fault), fault.isUnmeasured].join();
  return groupBy(faults, kindOf)
    .flatMap((alike) => (alike.length > MOST_NAMED ? [alike] : alike.map((fault) => [fault])))
    .flatMap((alike) =>
      alike[0] ? [problemOf(input, alike[0], alike, recoveries.get(alike[0]))] : [],
    );
}

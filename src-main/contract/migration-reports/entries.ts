import { fails, reportedVerdict, type MigrationFinding, type MigrationReview } from '../migrations';
import { plural } from '../text';

/** How a report names the files, such as from the top of the repository. */
export interface ReportPaths {
  migration: string;
  /** The folder of queries. */
  consumers: string;
}

/** A finding at one place. A finding about queries gives one for each problem in them. */
export interface Entry extends Omit<MigrationFinding, 'queries'> {
  file: string;
  column: number | null;
  /** Its place in `consumers.queries`. */
  query: number | null;
}

const rank = (entry: Entry) => (fails(entry) ? 0 : entry.severity === 'warning' ? 1 : 2);

/** Worst first, since GitHub shows only the first few annotations, and limits a comment's size. */
export function entriesOf({ findings, consumers }: MigrationReview, paths: ReportPaths): Entry[] {
  const entries = findings.flatMap(({ queries, ...found }): Entry[] => {
    if (!queries) return [{ ...found, file: paths.migration, column: null, query: null }];
    return queries.flatMap((query) => {
      const judged = consumers?.queries[query];
      if (!judged) return [];
      const [{ file, problems }, verdict] = [judged, reportedVerdict(judged)];
      return (
        problems
          .filter((problem) => problem.verdict === verdict)
          // A column that is merely gained is no error, even in a query that has one.
          .filter(({ isAddition }) => !isAddition || found.severity !== 'error')
          .map(({ line, column, table, message, nextStep: hint }) => ({
            ...found,
            ...{ file: queryPath(paths, file), query, line, column, table, message, hint },
          }))
      );
    });
  });
  return entries.sort((left, right) => rank(left) - rank(right));
}

export function queryPath({ consumers }: ReportPaths, file: string): string {
  return consumers === '' ? file : `${consumers}/${file}`;
}

export function placeOf({ file, line, column }: Entry): string {
  return [file, line, column].filter((part) => part !== null).join(':');
}

export const headline = ({ table, message }: Entry) => (table ? `${table}: ${message}` : message);

export const advice = ({ waiver, hint }: Entry) => (waiver ? `Waived: ${waiver.reason}` : hint);

/** The rows that break the edits at an entry's line. A review has none unless they were asked for. */
export function samplesAt({ statements }: MigrationReview, { line, query, rule }: Entry) {
  if (query !== null || rule !== 'refused-edit') return [];
  return statements
    .filter((statement) => statement.line === line)
    .flatMap(({ edits }) => edits.flatMap(({ evidence }) => evidence?.samples ?? []))
    .filter(({ rows }) => rows.length > 0);
}

/** An entry in full, as lines of plain text. */
export function plainLines(review: MigrationReview, entry: Entry): string[] {
  const rows = samplesAt(review, entry).flatMap(({ columns, rows }) =>
    rows.map((row) => row.map((cell, place) => `${columns[place]} = ${cell ?? 'NULL'}`).join(', ')),
  );
  return [headline(entry), advice(entry) ?? [], rows].flat();
}

export function conclusion({ passed, canApply }: MigrationReview, entries: Entry[]): string {
  const tally = (noun: string, test: (entry: Entry) => boolean) => {
    const { length } = entries.filter(test);
    return length > 0 ? plural(length, noun) : [];
  };
  const counts = [
    tally('error', fails),
    tally('warning', ({ severity }) => severity === 'warning'),
    tally('waived finding', ({ waiver }) => waiver !== null),
  ].flat();
  const outlook = canApply ? '' : ' The migration cannot be applied.';
  return `The review ${passed ? 'passes' : 'fails'}${counts.length > 0 ? `: ${counts.join(', ')}` : ''}.${outlook}`;
}

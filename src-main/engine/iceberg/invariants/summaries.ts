import { exactTotals } from '../changes/summary';
import type { ContentFile } from '../manifests/layout';
import { summaryNumber, type SnapshotRecord } from '../metadata/table-metadata';
import { effect, lossless, type Invariant } from './invariant';

/** Writers count bytes and deleted rows in different ways, so only these are compared. */
const COMPARED = ['total-records', 'total-data-files', 'total-delete-files'];

/** The current snapshot's totals, against its live data and delete files. */
export const summaryTotals: Invariant<
  { record: SnapshotRecord; files: ContentFile[]; formatVersion: number },
  null
> = {
  code: 'summary-wrong',
  source: 'Iceberg spec, Optional Snapshot Summary Fields',
  affects: effect(
    ['Spark', 'Trino', 'PyIceberg'],
    'Plan with the wrong total, and carry it into later snapshots. Some other engines answer count(*) from it.',
  ),
  check({ record, files, formatVersion }) {
    const repair = lossless('Commit a snapshot with the true totals.', null);
    if (formatVersion > 1 && Object.keys(record.summary).length === 0) {
      return {
        title: 'The current snapshot has no summary',
        evidence: [`Snapshot ${record.id} does not even say its operation.`],
        affects: effect(['Spark'], 'Cannot plan a scan of a partitioned table.'),
        repair,
      };
    }
    const actual = exactTotals(files);
    const recorded = Object.keys(actual).filter((key) => key in record.summary);
    const malformed = recorded.filter((key) => !/^[+-]?\d+$/.test(record.summary[key] ?? ''));
    const wrong = recorded.filter(
      (key) =>
        malformed.includes(key) ||
        (COMPARED.includes(key) && summaryNumber(record, key) !== Number(actual[key])),
    );
    if (wrong.length === 0) return null;
    return {
      title: "The current snapshot's summary disagrees with its manifests",
      evidence: wrong.map(
        (key) =>
          `Snapshot ${record.id} has ${key} ${record.summary[key] ?? ''}, and its manifests make ${actual[key] ?? ''}.`,
      ),
      isAdvice: malformed.length === 0,
      ...(malformed.length > 0 && {
        affects: effect(['PyIceberg'], 'Cannot commit, since it parses the total.'),
      }),
      repair,
    };
  },
};

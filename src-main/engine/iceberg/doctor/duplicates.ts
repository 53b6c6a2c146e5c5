import { warning } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import { fileKey } from '../../model/data-file';
import type { Problem } from '../../model/doctor';
import { baseName } from '../../storage/locations';
import { groupBy } from '../../util/collections';
import type { IcebergDataFile } from '../files/data-file';
import { effect, EVERY } from '../invariants/invariant';
import type { TableState } from '../state';
import { damage } from './problems';

/** Data files that are live more than once. The oldest entry stays, as all deletes apply to it. */
export function findDuplicates(
  { metadata }: TableState,
  files: IcebergDataFile[],
): { problems: Problem[]; extras: Set<IcebergDataFile> } {
  const byAge = (a: IcebergDataFile, b: IcebergDataFile) =>
    a.entry.sequenceNumber - b.entry.sequenceNumber;
  const groups = groupBy(files.toReversed(), ({ location }) => location)
    .filter((group) => group.length > 1)
    .map((group) => group.sort(byAge));
  const problems = groups.map((group) => {
    const [kept, ...extras] = group as [IcebergDataFile, ...IcebergDataFile[]];
    const author = String(extras[0]?.entry.snapshotId);
    const to = metadata.current?.id ?? author;
    const isAlike = extras.every((extra) => fileKey(extra) === fileKey(kept));
    const message =
      'Deletes apply to the oldest entry that do not apply to the later ones. Rows that came back with a later entry are deleted again.';
    return damage({
      code: 'file-listed-twice',
      title: `A data file is listed ${group.length === 2 ? 'twice' : `${group.length} times`}`,
      location: kept.location,
      affects: effect(EVERY, 'Read its rows once for each entry.'),
      evidence: [
        ...group.map(
          ({ entry }) =>
            `${baseName(entry.source.location)} lists it, as added by snapshot ${String(entry.snapshotId)}.`,
        ),
        `Every query counts its ${kept.records === null ? 'rows' : plural(kept.records, 'row')} more than once.`,
      ],
      versions: { from: metadata.snapshots.has(author) ? author : to, to },
      rows: kept.records === null ? null : kept.records * extras.length,
      fix: {
        grade: isAlike ? 'lossless' : 'inferred',
        summary: 'Commit a snapshot that lists the file once.',
        files: { removed: extras },
        risks: isAlike ? [] : [warning('deletes-differ', message)],
      },
    });
  });
  return { problems, extras: new Set(groups.flatMap((group) => group.slice(1))) };
}

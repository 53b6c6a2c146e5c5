import { orElse } from '../../../contract/errors';
import type { Problem } from '../../model/doctor';
import { baseName } from '../../storage/locations';
import { groupBy } from '../../util/collections';
import { pause } from '../../util/pause';
import type { Task } from '../../util/task';
import { readContainer } from '../avro/container';
import { readTableFile } from '../damage';
import { entrySchemaFits, listSchemaFits, unsetIn } from '../invariants/avro-schemas';
import type { Violation } from '../invariants/invariant';
import type { RowInvariant } from '../invariants/listed-manifest';
import { confirmedBySummary, ROW_INVARIANTS } from '../invariants/manifest-rows';
import { holdsDeletes, liveFileCount, type ManifestFile } from '../manifests/layout';
import { entriesOf } from '../manifests/snapshot-manifests';
import type { TableState } from '../state';
import type { RepairedHead } from './manifest-fixes';
import { problemOf } from './problems';
import { damageOf } from './repair-overlay';

interface Found {
  invariant: RowInvariant;
  violation: Violation<Partial<ManifestFile>>;
  path: string;
}

/** Checks the Avro schemas of the list and its manifests, and notes the manifests to write again. */
export async function checkAvroSchemas(state: TableState, head: RepairedHead): Promise<Problem[]> {
  const problems: Problem[] = [];
  const { manifests: list } = head.record;
  if (typeof list === 'string') {
    const file = { kind: 'manifest list', location: state.locations.resolve(list) };
    const { schema, properties } = await readTableFile(state.services.storage, file, readContainer);
    const isStrict = Number(properties.get('format-version')) > 1;
    const unset = isStrict ? unsetIn(await state.services.manifests.list(file.location)) : [];
    const violation = listSchemaFits.check({ schema, unset });
    if (violation) problems.push(problemOf(listSchemaFits, violation, file.location));
  }
  const reported = new Set<string>();
  for (const row of head.manifests.filter((one) => liveFileCount(one) !== 0)) {
    const entries = await entriesOf(state, row).catch(orElse([], 'broken-table'));
    const source = entries[0]?.source;
    const unset = entries.some(({ file }) => file.content === null) ? ['content'] : [];
    const violation = source && entrySchemaFits.check({ schema: source.codec.schema, unset });
    if (!violation) continue;
    head.malformed.add(row.manifest_path);
    if (!reported.has(source.codec.schema))
      problems.push(problemOf(entrySchemaFits, violation, source.location));
    reported.add(source.codec.schema);
  }
  for (const { fix } of problems) if (fix) head.fixes.add(fix);
  return problems;
}

/** Checks each row of the current list against its manifest, and corrects the rows of `head`. */
export async function checkRows(
  state: TableState,
  head: RepairedHead,
  task: Task,
): Promise<Problem[]> {
  const { metadata, locations } = state;
  const hasDeletes = head.manifests.some((row) => holdsDeletes(row) && liveFileCount(row) !== 0);
  const isConfirmed = confirmedBySummary(head.record, head.manifests);
  const found: Found[] = [];
  for (const [index, listed] of head.manifests.entries()) {
    await pause(task);
    // A manifest or an entry that cannot be read is another check's finding.
    await damageOf(async () => {
      let [row, entries] = [listed, await entriesOf(state, listed)];
      for (const invariant of ROW_INVARIANTS) {
        const violation = invariant.check({ metadata, row, entries, hasDeletes, isConfirmed });
        if (violation) found.push({ invariant, violation, path: row.manifest_path });
        if (!violation?.repair) continue;
        head.manifests[index] = row = { ...row, ...violation.repair.mended };
        entries = await entriesOf(state, row);
      }
    });
  }
  const kindOf = ({ violation: { title, isAdvice, repair } }: Found) =>
    [title, Boolean(isAdvice), Boolean(repair)].join();
  return groupBy(found, kindOf).flatMap((alike) => {
    const [first] = alike;
    if (!first) return [];
    const evidence = alike.flatMap(({ violation, path }) =>
      violation.evidence.map((line) => `${baseName(path)}: ${line}`),
    );
    const problem = problemOf(
      first.invariant,
      { ...first.violation, evidence },
      locations.resolve(first.path),
    );
    if (problem.fix) head.fixes.add(problem.fix);
    return problem;
  });
}

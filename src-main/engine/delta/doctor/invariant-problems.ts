import { messageOf } from '../../../contract/errors';
import { count } from '../../../contract/text';
import type { Fix, Problem } from '../../model/doctor';
import { allFields } from '../../model/schema';
import { groupBy } from '../../util/collections';
import { rethrowPastLimit } from '../../util/limits';
import { orUndefined } from '../../util/or-undefined';
import { DeltaDefinition } from '../definition';
import { ROW_TRACKING_DOMAIN } from '../domains';
import { TABLE_INVARIANTS } from '../invariants';
import {
  FILE_INVARIANTS,
  type FileChanges,
  type FileEntry,
  type FileInvariant,
} from '../invariants/files';
import { identityNoter } from '../invariants/identity';
import {
  breachesOf,
  CANNOT_OPEN,
  everyEngine,
  type Invariant,
  type Repair,
} from '../invariants/invariant';
import {
  changed,
  noContents,
  noteFile,
  notePartition,
  type LogContents,
  type TableChanges,
  type TableInvariant,
  type TableState,
} from '../invariants/table-state';
import { noActions, type Add } from '../log/actions';
import { actionFileName } from '../log/paths';
import type { LogState } from '../log/state';
import { liveRecords } from '../log/sums';
import { mapsColumns } from '../property-names';
import { inCommitTimestamp } from '../tip';
import {
  countRows,
  namesByFieldId,
  FileRelations,
  MOST_SUSPECTS,
  type FileFacts,
} from './file-entries';
import { span, type LogSurvey } from './survey';

const BREACHES_TO_NAME = 5;

/** A fix that the repair's commit carries out. A checkpoint follows that commit. */
export interface InvariantFix extends Fix {
  /** Applied to the state that the earlier accepted fixes leave. */
  restate?: (table: TableState) => TableState;
  /** `add` is the entry as the log has it. */
  entries?: { add: Add; changes: FileChanges }[];
  needsCheckpoint?: true;
}

/** The current version's breaches, and the table as it is once they are repaired. */
export interface CheckedState {
  problems: Problem[];
  /** As the log has it. Null if the metadata cannot be used. */
  table: TableState | null;
  /** Without the files that stay unreadable. */
  repaired: LogState;
}

export function problemOf<Subject>(
  { code, title, affects, isAdvice, hint }: Invariant<Subject>,
  breaches: string[],
  fix: InvariantFix | null,
): Omit<Problem, 'location'> {
  const more = breaches.length - BREACHES_TO_NAME;
  return {
    code,
    title,
    severity: isAdvice ? 'advice' : 'damage',
    affects,
    evidence: [
      ...breaches.slice(0, BREACHES_TO_NAME),
      ...(more > 0 ? [`And ${count(more)} more of the kind.`] : []),
    ],
    fix,
    ...(!fix && hint !== undefined && { hint }),
  };
}

const fixOf = ({ grade, summary, risks }: Repair<unknown>): InvariantFix => ({
  grade,
  summary,
  risks,
  needsCheckpoint: true,
});

/** The newest file that holds such an action. */
function sourceOf(
  survey: LogSurvey,
  kind: TableInvariant['action'],
): Pick<Problem, 'location' | 'versions'> {
  const { base, latest, log } = survey;
  const [version] =
    [...(survey.tail(base, latest) ?? [])].findLast(([, actions]) =>
      kind === 'domains' ? actions.domains.length > 0 : actions[kind],
    ) ?? [];
  const location =
    version === undefined ? (base?.locations[0] ?? log.folder) : log.commitPath(version);
  return { location, versions: span(version ?? base?.version ?? 0, latest) };
}

function firstTimed(survey: LogSurvey): LogContents['firstTimed'] {
  const timeAt = (version: number) => inCommitTimestamp(survey.commits.get(version));
  let version = survey.latest;
  while (timeAt(version - 1) !== undefined) version--;
  const timestamp = timeAt(version);
  const isFirst = version === 0 || survey.commits.has(version - 1);
  return timestamp !== undefined && isFirst ? { version, timestamp } : undefined;
}

const isSound = (entry: FileEntry) =>
  FILE_INVARIANTS.every((invariant) => !invariant.breaches(entry).some(Boolean));

/** `visit` is given every live file too, since a pass over them is costly. */
async function contentsOf(
  survey: LogSurvey,
  state: LogState,
  definition: DeltaDefinition,
  visit: (add: Add) => void,
): Promise<LogContents> {
  const contents = { ...noContents(), firstTimed: firstTimed(survey) };
  const noteIdentities = identityNoter(definition, contents);
  let newest: Add | undefined;
  for await (const batch of state.adds(survey.examineOptions.task)) {
    for (const add of batch) {
      noteFile(contents, add);
      notePartition(contents, add);
      noteIdentities(add);
      visit(add);
    }
    newest = batch.at(-1) ?? newest;
  }
  // A restore can bring back a removed file, so its row ids are taken too.
  const logged = { ...contents };
  for (const [, { adds, domains }] of survey.commitsInOrder()) {
    // Dropping row tracking removes its domain, and ids start again if it is turned back on.
    if (domains.some(({ domain, removed }) => domain === ROW_TRACKING_DOMAIN && removed))
      logged.highestRowId = contents.highestRowId;
    for (const add of adds)
      if (add.baseRowId !== undefined) noteFile(logged, { ...add, stats: null });
  }
  return {
    ...contents,
    storedNames:
      mapsColumns(state.metadata?.configuration ?? {}) && newest
        ? await namesByFieldId(survey, newest)
        : undefined,
    highestRowId: logged.highestRowId,
    hasV2Checkpoint: Boolean(state.checkpoint?.actions.sidecars.length),
  };
}

/** A repair can uncover metadata that makes no sense, such as a mapped column without an id. */
function usableRepair(invariant: TableInvariant, table: TableState): Repair<TableChanges> | null {
  const repair = invariant.repair?.(table);
  return repair && orUndefined(() => changed(table, repair.changes)) ? repair : null;
}

/** The invariant's repair, if the state breaks it and has one. */
function restated(invariant: TableInvariant, table: TableState): TableState {
  const repair = breachesOf(invariant, table).length > 0 ? usableRepair(invariant, table) : null;
  return repair ? changed(table, repair.changes) : table;
}

/** All that decides which stored values a column has. */
function layoutOf({ definition: { metadata, schema, partitionFields } }: TableState): string {
  const identities = [...allFields(schema), ...partitionFields].map(({ identity }) => identity);
  return [metadata.format?.provider ?? 'parquet', ...identities].join();
}

function tableProblems(survey: LogSurvey, logged: TableState) {
  const problems: Problem[] = [];
  let table = logged;
  for (const invariant of TABLE_INVARIANTS) {
    const breaches = breachesOf(invariant, table);
    if (breaches.length === 0) continue;
    const repair = usableRepair(invariant, table);
    const fix = repair && { ...fixOf(repair), restate: restated.bind(null, invariant) };
    const after = repair && !invariant.isAdvice ? changed(table, repair.changes) : table;
    problems.push({
      ...problemOf(invariant, breaches, fix),
      ...sourceOf(survey, invariant.action),
      // The checks of the files go by the repaired mapping and partitioning.
      essential: layoutOf(after) !== layoutOf(table),
    });
    table = after;
  }
  return { problems, definition: table.definition };
}

interface FileBreach {
  invariant: FileInvariant;
  add: Add;
  breaches: string[];
  repair: Repair<FileChanges> | null;
}

/** Each invariant sees the entry with the earlier ones repaired. `after` is null if none is left. */
async function entryBreaches(
  survey: LogSurvey,
  definition: DeltaDefinition,
  add: Add,
  facts: FileFacts | undefined,
): Promise<{ found: FileBreach[]; after: Add | null }> {
  const found: FileBreach[] = [];
  let after = add;
  for (const invariant of FILE_INVARIANTS) {
    const entry = { ...facts, definition, add: after };
    const breaches = breachesOf(invariant, entry);
    if (breaches.length === 0) continue;
    const rows = invariant.countsRows?.(entry) ? await countRows(survey, after) : undefined;
    const repair = invariant.repair(entry, rows);
    found.push({ invariant, add, breaches, repair });
    if (repair?.changes === 'remove' || (!repair && invariant.hidesRows))
      return { found, after: null };
    after = { ...after, ...repair?.changes };
  }
  return { found, after };
}

function fileProblem(survey: LogSurvey, group: FileBreach[]): Problem[] {
  const [first] = group;
  if (!first) return [];
  const { invariant, repair } = first;
  const location = survey.locationOf(first.add);
  const entries = group.flatMap(({ add, repair: own }) =>
    own ? { add, changes: own.changes } : [],
  );
  const rows = group.map(({ add }) => liveRecords(add));
  const breaches = group.flatMap((each) => each.breaches);
  return [
    {
      ...problemOf(invariant, breaches, repair && { ...fixOf(repair), entries }),
      location,
      versions: span(Number(survey.addedIn(location) ?? survey.latest), survey.latest),
      rows: rows.includes(null)
        ? null
        : rows.reduce<number>((total, each) => total + (each ?? 0), 0),
      essential: invariant.hidesRows,
    },
  ];
}

function unusable(survey: LogSurvey, error: unknown): Problem {
  rethrowPastLimit(error, 'schema in', survey.log.folder);
  if (!(error instanceof SyntaxError) && (error as Error).constructor !== Error) throw error;
  return {
    ...sourceOf(survey, 'metadata'),
    code: 'metadata-invalid',
    severity: 'damage',
    title: "The table's metadata is invalid",
    evidence: [`It cannot be used: ${messageOf(error)}.`],
    affects: [everyEngine(CANNOT_OPEN)],
    fix: null,
    essential: true,
    hint: 'Salvage a version from before it into a new table.',
  };
}

/** Checks the definition, the domains and every live file. */
export async function checkState(survey: LogSurvey, state: LogState): Promise<CheckedState> {
  const { protocol, metadata, domains } = state;
  let logged: DeltaDefinition;
  try {
    if (!protocol || !metadata)
      throw new Error(`the log has no ${protocol ? 'metaData' : 'protocol'} action`);
    logged = new DeltaDefinition(protocol, metadata);
  } catch (error) {
    return { problems: [unusable(survey, error)], table: null, repaired: state };
  }
  const relations = new FileRelations(survey);
  const suspects = new Set<string>();
  const contents = await contentsOf(survey, state, logged, (add) => {
    relations.note(add);
    if (suspects.size <= MOST_SUSPECTS && !orUndefined(() => isSound({ definition: logged, add })))
      suspects.add(actionFileName(add));
  });
  const table = { definition: logged, domains, contents };
  const { problems, definition } = tableProblems(survey, table);

  const facts = await relations.facts(state);
  const changes = { ...noActions(), protocol: definition.protocol, metadata: definition.metadata };
  const broken: FileBreach[] = [];
  // A file that was sound can only break by a repaired definition, or by a fact about it.
  const isNarrowed = definition === logged && facts.size === 0 && suspects.size <= MOST_SUSPECTS;
  const names = isNarrowed ? suspects : undefined;
  for await (const batch of state.adds(survey.examineOptions.task, names)) {
    for (const add of batch) {
      const known = facts.size > 0 ? facts.get(survey.keyOf(add)) : undefined;
      if (isSound({ ...known, definition, add })) continue;
      const { found, after } = await entryBreaches(survey, definition, add, known);
      broken.push(...found);
      changes.removes.push(add);
      if (after) changes.adds.push(after);
    }
  }
  const repaired = survey.stateAt(state.version) ?? state;
  repaired.apply(changes);
  const groups = groupBy(
    broken,
    ({ invariant, repair }) => invariant.title + (repair?.summary ?? ''),
  );
  return {
    problems: [...problems, ...groups.flatMap((group) => fileProblem(survey, group))],
    table,
    repaired,
  };
}

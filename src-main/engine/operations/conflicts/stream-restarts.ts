import type { ErrorExplanation, Restart, StreamFault } from '../../../contract/conflicts';
import { orElse } from '../../../contract/errors';
import type { Flow } from '../../../contract/history';
import { plural } from '../../../contract/text';
import { outlineOf } from '../../conflicts/outline';
import type { EngineContext } from '../../context';
import type { FileChanges } from '../../model/data-file';
import { compareFiles, sum } from '../../model/file-sets';
import type { RestartPath, StreamCommit, StreamFailure } from '../../model/streams';
import type { Table } from '../../model/table';
import type { Task } from '../../util/task';
import { FileCheck } from '../plans/file-check';
import { netRows } from '../plans/row-counts';
import { unlessGone } from './winner-candidates';

/** Telling a commit's new rows from those that it copied means reading its files. */
const MOST_COMPARED = 20;

const EXPLANATIONS: Record<StreamFault, string> = {
  'stream-rows-changed':
    'A stream delivers new rows only. It stops at a commit that deletes or replaces rows, since it cannot take back what the sink already has.',
  'stream-schema-changed':
    'A stream keeps the schema that it started with. A restart picks up new columns, but it cannot read old files across a rename, a drop or a new type unless it tracks the schema.',
  'stream-rolled-back':
    "The stream's checkpoint names a snapshot that a rollback took off the branch, so no snapshot follows it. No option gets that checkpoint going again.",
  'stream-start-gone':
    'The stream fell behind the retention of the history, which no longer has the place where it must go on.',
  'stream-table-replaced':
    "The table was made anew, and the stream's checkpoint describes the old one. No option gets that checkpoint going again.",
};

const ADVICE =
  'Choose the restart whose cost the sink can bear. A new checkpoint gives the query a new id, so the sink will not recognise batches that it already has.';
const RESTORED = 'Rows that a restore brought back may be in the sink from their first time.';
const NO_ADVICE = 'Open the table that the stream reads, and paste the whole exception there.';

interface Counting {
  context: EngineContext;
  table: Table;
  task: Task;
}

/** The rows that a commit really added and removed, without those that it only copied. */
async function netOf({ context, table, task }: Counting, { parent, version }: StreamCommit) {
  const after = await table.snapshot(version, task);
  if (parent === null) return { added: (await after.totals(task)).rows, removed: 0 };
  const base = await table.snapshot(parent, task);
  const files = await table.changedFiles(base, after, task);
  return netRows({ context, base, task }, { files, schema: after.schema });
}

/** Joins the commits that follow one another. */
function spansOf(commits: StreamCommit[]): Pick<StreamCommit, 'parent' | 'version'>[] {
  const spans: Pick<StreamCommit, 'parent' | 'version'>[] = [];
  for (const { parent, version } of commits) {
    const last = spans.at(-1);
    if (last?.version === parent) last.version = version;
    else spans.push({ parent, version });
  }
  return spans;
}

/**
 * What skipped commits add and remove between them. A row that one writes and the next takes away
 * is neither lost nor stale, so a bad write and its restore cost nothing.
 */
async function netOfAll({ context, table, task }: Counting, commits: StreamCommit[]) {
  const spans = spansOf(commits);
  if (spans.length > MOST_COMPARED) return undefined;
  let files: FileChanges = { added: [], removed: [] };
  for (const { parent, version } of spans) {
    if (parent === null) return undefined;
    const [before, after] = [
      await table.snapshot(parent, task),
      await table.snapshot(version, task),
    ];
    const { added, removed } = await table.changedFiles(before, after, task);
    const undone = [compareFiles(removed, files.added), compareFiles(files.removed, added)];
    files = {
      added: undone.flatMap((one) => one.added),
      removed: undone.flatMap((one) => one.removed),
    };
  }
  const base = await table.snapshot(undefined, task);
  return netRows({ context, base, task }, { files, schema: base.schema });
}

function total(commits: StreamCommit[], of: (commit: StreamCommit) => number | null | undefined) {
  return commits.reduce<number | null>((rows, commit) => sum(rows, of(commit) ?? null), 0);
}

interface Counts {
  /** By the version of each commit that changes rows. */
  nets: Map<string, Flow>;
  /** Of all that the path skips, where those commits may cancel out. Null members are uncounted. */
  skipped: Flow | undefined;
  tableRows: number | null;
}

function costed(path: RestartPath, { nets, skipped, tableRows }: Counts): Restart {
  const { readsTable, delivers, skips = [], needs, uncounted = [], notes = [], ...restart } = path;
  const unknown = Object.fromEntries(uncounted.map((name) => [name, null]));
  if (readsTable) {
    const all = tableRows === null ? 'Every row is' : `All ${rowsAre(tableRows)}`;
    return {
      ...restart,
      rows: { delivered: tableRows, repeated: null, lost: 0, stale: null },
      cost: [`${all} delivered again, so empty the sink first.`, ...notes],
    };
  }
  if (!delivers) {
    const rows = { delivered: null, repeated: 0, lost: 0, stale: 0 };
    return { ...restart, rows: { ...rows, ...unknown }, cost: notes };
  }
  const added = ({ changesRows, rows, version }: StreamCommit) =>
    changesRows && rows !== 0 ? nets.get(version)?.added : rows;
  const changes = (commits: StreamCommit[]) => commits.filter(({ changesRows }) => changesRows);
  const copied = (commit: StreamCommit) => {
    const fresh = added(commit) ?? null;
    return commit.rows === null || fresh === null ? null : commit.rows - fresh;
  };
  const gross = (commits: StreamCommit[]) => total(commits, ({ rows }) => rows);
  const restores = delivers.filter(({ isRestore, rows }) => isRestore && rows !== 0);
  const removed = (commits: StreamCommit[]) =>
    total(changes(commits), ({ version }) => nets.get(version)?.removed);
  const most = {
    lost: total(skips, added) ?? gross(skips),
    repeated: gross(delivers.filter(({ changesRows, isRestore }) => changesRows || isRestore)),
    stale: removed([...delivers, ...skips]),
  };
  const stale = skipped ? sum(skipped.removed, removed(delivers)) : most.stale;
  // A restore's rows are not new, and nothing says which of them the sink has.
  const isExact = restores.length === 0;
  const rows = {
    delivered: gross(delivers),
    repeated: isExact ? total(changes(delivers), copied) : null,
    lost: skipped ? skipped.added : total(skips, added),
    stale: isExact || stale === 0 ? stale : null,
  };
  const said = (exact: number | null, most: number | null, kind: string, fate: string) => {
    if (exact === 0) return [];
    if (exact !== null) return [`${rowsAre(exact, kind)} ${fate}.`];
    return [`${most === null ? `Some ${kind}rows are` : `Up to ${rowsAre(most, kind)}`} ${fate}.`];
  };
  const harms = [
    ...said(rows.lost, most.lost, 'new or changed ', 'never delivered'),
    ...said(rows.repeated, most.repeated, 'unchanged ', 'delivered a second time'),
    ...said(rows.stale, most.stale, 'deleted or replaced ', 'not taken out of the sink'),
    ...(isExact ? [] : [RESTORED]),
  ];
  const delivered = rows.delivered
    ? [`It delivers ${plural(rows.delivered, 'row')} to catch up.`]
    : [];
  return { ...restart, rows: { ...rows, ...unknown }, cost: [...harms, ...delivered, ...notes] };
}

function rowsAre(rows: number, kind = ''): string {
  return `${plural(rows, `${kind}row`)} ${rows === 1 ? 'is' : 'are'}`;
}

/** Counts what each restart costs, and leaves out those whose files a clean-up has deleted. */
export async function explainStreamFailure(
  counting: Counting,
  { fault, commit, evidence, basis, paths }: StreamFailure,
): Promise<ErrorExplanation> {
  const { context, table, task } = counting;
  const files = new FileCheck(context.storage, task);
  const working: RestartPath[] = [];
  for (const path of paths) {
    const check = files.require(table, path.needs ?? [], 'restart');
    if (await check.then(() => true, orElse(false, 'files-missing'))) working.push(path);
  }
  const changes = working
    .flatMap(({ delivers = [], skips = [] }) => [...delivers, ...skips])
    .filter(({ changesRows }) => changesRows);
  const distinct = [...new Map(changes.map((one) => [one.version, one])).values()];
  const nets = new Map<string, Flow>();
  for (const change of distinct.slice(0, MOST_COMPARED)) {
    const net = await netOf(counting, change).catch(unlessGone);
    if (net) nets.set(change.version, net);
  }
  const { rows } = await (await table.snapshot(undefined, task)).totals(task);
  const restarts: Restart[] = [];
  for (const path of working) {
    const { skips = [] } = path;
    const mayCancel = skips.slice(1).some(({ changesRows }) => changesRows);
    const skipped = mayCancel
      ? ((await netOfAll(counting, skips).catch(unlessGone)) ?? { added: null, removed: null })
      : undefined;
    restarts.push(costed(path, { nets, skipped, tableRows: rows }));
  }
  const past = commit?.version
    ? await table.conflictChecker.past(commit.version, task).catch(unlessGone)
    : null;
  const deleted = ' Restarts that need files which have since been deleted are left out.';
  return {
    engine: 'Spark Structured Streaming',
    rule: fault,
    explanation: EXPLANATIONS[fault],
    advice: working.length > 0 ? ADVICE : NO_ADVICE,
    winner: commit && { ...commit, change: past && outlineOf(past.readWriteSet) },
    evidence,
    basis: working.length < paths.length ? basis + deleted : basis,
    files: [],
    alternatives: [],
    restarts,
  };
}

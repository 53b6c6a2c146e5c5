import {
  fails,
  type MigrationFinding,
  type MigrationPlan,
  type MigrationRequest,
  type MigrationStatement,
} from '../../../contract/migrations';
import type { LakeListing, TableEntry } from '../../../contract/tables';
import { toLocation } from '../../storage/locations';
import type { Task } from '../../util/task';
import { checkConsumers } from '../consumers';
import { eachTable, refusalIn } from '../lake/scope';
import type { Planner } from '../plans/planner';
import { findPolicy } from '../policy/find';
import type { Tables } from '../tables';
import { tablesForQueries } from './consumers';
import { blocking, breakingFindings, finding, NOWHERE, queryFindings } from './findings';
import { PolicyJudge } from './policy-findings';
import { versionFindings } from './protocol-versions';
import { recordedName } from './records';
import { loadScript, readScript, type ReadStatement } from './script';
import { LakeNames } from './table-names';
import { reviewTable, type TableReview } from './table-review';

interface Parts {
  tables: Tables;
  planner: Planner;
}

const EMPTY = finding('empty-migration', 'warning', NOWHERE, {
  message: 'The file has no statement that alters a table.',
});

const PARTLY_CHECKED = finding('partly-checked', 'warning', NOWHERE, {
  message: 'Queries were checked only against the statements that pass. The others may break more.',
});

const isLeftOut = ({ verdict }: MigrationStatement) =>
  ['unjudged', 'refused', 'rewrite'].includes(verdict);

const byLine = (left: MigrationFinding, right: MigrationFinding) =>
  (left.line ?? Number.MAX_SAFE_INTEGER) - (right.line ?? Number.MAX_SAFE_INTEGER);

function described(
  read: ReadStatement,
  names: LakeNames,
  reviews: TableReview[],
): MigrationStatement {
  const { line, endLine, text, entry, fault } = read;
  const judged = reviews.find(({ verdicts }) => verdicts.has(read))?.verdicts.get(read);
  const verdict = (fault ?? entry) ? 'unjudged' : 'safe';
  return {
    line,
    endLine,
    text,
    table: entry && names.nameOf(entry),
    verdict,
    edits: [],
    ...judged,
  };
}

/** Judges a script against a lake, and plans a commit for each table. It writes nothing. */
export async function planMigration(
  { tables, planner }: Parts,
  listing: LakeListing,
  request: MigrationRequest,
  task: Task,
): Promise<MigrationPlan> {
  const { context } = tables;
  const { timeZone, again, showValues } = request;
  const script = await loadScript(context.storage, request.script);
  const names = new LakeNames(listing);
  const policy = await findPolicy(context.storage, request.policy, script.path);
  const judge = policy && new PolicyJudge(policy, script.name, names.spellings());
  const read = await readScript(script.text, names);
  const findings = read.flatMap(({ fault }) => fault ?? []);
  const entries = [...new Set(read.flatMap(({ entry }) => entry ?? []))];
  if (entries.length + findings.length === 0) findings.push(EMPTY);

  const reviewOf = async (entry: TableEntry, quiet: Task): Promise<TableReview[]> => {
    const [name, statements] = [names.nameOf(entry), read.filter((one) => one.entry === entry)];
    try {
      const table = await tables.open(entry.address, quiet);
      const base = await table.snapshot(undefined, quiet);
      const work = { name, file: recordedName(script), statements, again, showValues };
      return [await reviewTable(planner, { context, table, base, task: quiet, timeZone }, work)];
    } catch (error) {
      const place = { line: statements[0]?.line ?? null, table: name };
      findings.push(blocking('unreadable-table', place, refusalIn(error)));
      return [];
    }
  };
  // A check may read rows, and several at once would each take that memory.
  const reviews = (await eachTable(entries, 'Checking', task, reviewOf, 1)).flat();
  for (const review of reviews) {
    const effects = judge?.tableFindings(review) ?? [
      ...breakingFindings(review.table),
      ...versionFindings(review),
    ];
    if (effects.some(({ blocks }) => blocks)) review.table.state = 'blocked';
    findings.push(...review.findings, ...effects);
  }
  findings.push(...(judge?.patternFindings() ?? []));

  const statements = read.map((statement) => described(statement, names, reviews));
  const findTable = tablesForQueries(tables, names, reviews, task);
  const folder = request.consumers && toLocation(request.consumers);
  const consumers = folder ? await checkConsumers(context.storage, folder, findTable, task) : null;
  if (consumers) {
    findings.push(...(judge?.queryFindings(consumers) ?? queryFindings(consumers)));
    if (statements.some(isLeftOut)) findings.push(PARTLY_CHECKED);
  }

  const canApply = !findings.some(({ blocks }) => blocks);
  return {
    review: {
      root: listing.root,
      script,
      statements,
      tables: reviews.map(({ table }) => table),
      findings: findings.sort(byLine),
      consumers,
      policy: policy?.path ?? null,
      passed: !findings.some(fails),
      canApply,
    },
    steps: reviews.flatMap(({ table: { name, address }, plan }) =>
      plan && canApply ? { table: name, address, plan } : [],
    ),
  };
}

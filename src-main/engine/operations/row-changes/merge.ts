import { invalidInput } from '../../../contract/errors';
import type { IntentOf } from '../../../contract/intents';
import { warning } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import type { Session } from '../../duckdb/session';
import { MATCHES, type Match } from '../../expression/syntax/merge';
import type { WriteTarget } from '../../model/writing';
import { ABSENT } from '../../sources/absence';
import { placeSql } from '../../sources/load';
import type { PlanningContext, Proposal } from '../plans/derivation';
import { matching } from '../selection';
import { proposeEdit, rowsText } from '../writing/edit';
import { targetOf } from '../writing/job';
import { keep, PLACE, type Edits } from '../writing/matched-rows';
import { expressionsOf, MergePlan, SOURCE_PLACE } from './merge-plan';
import { newValues } from './new-values';

const CLAUSE_COLUMN = '__lakewright_clause';

/** Refuses a row that several source rows would change, since no rule says which one wins. */
async function requireOneMatch(session: Session, merge: MergePlan, matched: string): Promise<void> {
  const [twice] = await session.rows(
    `SELECT ${SOURCE_PLACE} FROM ${matched} QUALIFY count(*) OVER (PARTITION BY ${PLACE}) > 1
     ORDER BY ${PLACE}, ${SOURCE_PLACE} LIMIT 1`,
  );
  if (!twice) return;
  throw invalidInput(
    `Several source rows would change the same row of the table. The first is at ${merge.source.place(Number(twice[0]), Number(twice[1]))}.`,
    'Nothing was changed. Keep one source row for each key, or match on more columns.',
  );
}

async function editsOf(session: Session, merge: MergePlan, target: WriteTarget, scanned: string) {
  const source = await merge.sourceSql(session);
  const t = `(${merge.targetSql(scanned)})`;
  // A table that is fetched part by part meets the source once for each part.
  const s = session.deferred.areIn(scanned) ? await keep(session, 'source', source) : `(${source})`;
  const on = merge.compile(merge.on);
  const relations: Record<Match, string> = {
    MATCHED: `${t} JOIN ${s} ON ${on}`,
    'NOT MATCHED': `${s} ANTI JOIN ${t} ON ${on}`,
    'NOT MATCHED BY SOURCE': `${t} ANTI JOIN ${s} ON ${on}`,
  };
  const origin = placeSql(merge.source, '__lakewright_source', '__lakewright_line');
  const edits = { deletes: [], updates: [], inserts: [], risks: [] } as Required<
    Omit<Edits, 'rules' | 'returning'>
  >;
  for (const match of MATCHES) {
    const clauses = merge.clauses.filter((clause) => clause.match === match);
    if (clauses.length === 0) continue;
    const branches = clauses.map(
      ({ condition }, index) =>
        `WHEN ${condition ? merge.compile(condition) : 'true'} THEN ${index}`,
    );
    const needed = match === 'NOT MATCHED' ? merge.scope.target : merge.targetColumns(clauses);
    const unread = merge.scope.target.filter((field) => !needed.includes(field));
    const except =
      unread.length > 0 ? `EXCLUDE (${unread.map((one) => merge.name(one)).join(', ')})` : '';
    // The matches are materialised first, so that no clause's condition is evaluated on a row that
    // it does not apply to.
    const joined = await keep(session, 'joined', `SELECT * ${except} FROM ${relations[match]}`);
    await session.run(`ALTER TABLE ${joined} ADD COLUMN ${CLAUSE_COLUMN} INTEGER`);
    await session.run(`UPDATE ${joined} SET ${CLAUSE_COLUMN} = CASE ${branches.join(' ')} END`);
    const isPlainDelete = !clauses[0]?.condition && clauses[0]?.assignments === null;
    if (match === 'MATCHED' && !isPlainDelete)
      await requireOneMatch(session, merge, `${joined} WHERE ${CLAUSE_COLUMN} IS NOT NULL`);
    for (const [index, { assignments }] of clauses.entries()) {
      const from = `${joined} WHERE ${CLAUSE_COLUMN} = ${index}`;
      if (!assignments) {
        edits.deletes.push(`SELECT DISTINCT ${PLACE} FROM ${from}`);
        continue;
      }
      const isInsert = match === 'NOT MATCHED';
      const rows = newValues(target, assignments, {
        from: isInsert ? `${from} ORDER BY ${SOURCE_PLACE}` : from,
        compile: (value) => merge.compile(value),
        current: isInsert ? undefined : (field) => merge.name(field),
        label: match === 'NOT MATCHED BY SOURCE' ? undefined : origin,
      });
      edits[isInsert ? 'inserts' : 'updates'].push(rows);
    }
    if (match === 'NOT MATCHED') edits.risks.push(...(await repeatedKeys(session, merge, joined)));
  }
  return edits;
}

/** Warns of new keys that the source repeats. Spark inserts every copy, which is seldom meant. */
async function repeatedKeys(session: Session, merge: MergePlan, unmatched: string) {
  const keys = merge.sourceColumns([merge.on]).map((field) => merge.name(field));
  if (keys.length === 0) return [];
  const count = await session.count(`FROM (SELECT ${keys.join(', ')} FROM ${unmatched}
     WHERE ${CLAUSE_COLUMN} IS NOT NULL GROUP BY ALL HAVING count(*) > 1)`);
  const message = `The source has ${plural(count, 'new key')} more than once, and every copy is inserted.`;
  return count > 0 ? [warning('repeated-keys', message)] : [];
}

/** A misspelt header would otherwise pass in silence. */
function unusedColumns(merge: MergePlan) {
  const used = merge.sourceColumns([merge.on, ...expressionsOf(merge.clauses)]);
  const unused = merge.scope.source.filter((field) => field !== ABSENT && !used.includes(field));
  const message = `The merge makes no use of these columns of the source: ${unused.map(({ name }) => name).join(', ')}.`;
  return unused.length > 0 ? [warning('unused-columns', message)] : [];
}

export async function proposeMerge(
  planning: PlanningContext,
  intent: IntentOf<'merge'>,
): Promise<Proposal> {
  const { context, task } = planning;
  const target = await targetOf(planning, {});
  const merge = await MergePlan.of(planning, intent);
  const { source } = merge;
  const reach = await context.database.withSession(task, (session) => merge.reach(session));
  const { files, whole, predicate } = await matching(planning, reach);
  return proposeEdit(planning, {
    intent: { ...intent, source: source.source },
    operation: 'merge',
    use: merge.zoneUse,
    title: () => `Merge ${rowsText(source.rows)}`,
    files: [...files, ...whole],
    predicate,
    // The predicate holds the range of the source's keys, which a commit must not record.
    isNarrower: true,
    source: { bytes: source.bytes, fingerprint: [source.digest] },
    risks: [...source.notes, ...unusedColumns(merge)],
    whenIdle: 'No clause of the merge applies to any row.',
    find: (session, scanned) => editsOf(session, merge, target, scanned),
  });
}

import type { Intent } from '../../../contract/intents';
import type { Risk } from '../../../contract/plans';
import type { RowCounts } from '../../../contract/work';
import type { Session } from '../../duckdb/session';
import { inZone, parsePredicate, toDuckDb } from '../../expression';
import type { Alteration } from '../../model/evolution';
import type { WriteTarget } from '../../model/writing';
import type { NewRows } from '../../writer/constraints';
import type { PlanningContext, Proposal } from '../plans/proposal';
import { requireAllowed } from '../requirements';
import { proposeEdit } from './edit';
import { targetOf } from './job';
import { matching } from './matching';

export interface Insert {
  intent: Intent;
  title: string | ((counts: RowCounts) => string);
  source: {
    bytes: number;
    /** Changes whenever the rows do. */
    fingerprint: string[];
    /** Called to plan, and again to write. `omitted` fields are matched by name. */
    rows(session: Session, target: WriteTarget): Promise<NewRows[]>;
  };
  /** Deletes the rows that match this, in the same commit. The new rows must match it too. */
  replace?: string;
  /** A change of schema in the same commit. The rows are in the schema that it leads to. */
  alteration?: Alteration;
  risks?: Risk[];
}

/** An append, or an overwrite of all rows or of some. */
export async function proposeInsert(planning: PlanningContext, insert: Insert): Promise<Proposal> {
  const { title, source, replace, ...rest } = insert;
  requireAllowed(planning.base, 'append');
  const target = await targetOf(planning, insert);
  const { schema } = target;
  const old = replace === undefined ? undefined : await matching(planning, replace);
  const bounds =
    replace === undefined ? [] : [inZone(parsePredicate(replace, schema), planning.zone)];
  return proposeEdit(planning, {
    ...rest,
    title: typeof title === 'string' ? () => title : title,
    source,
    predicate: old?.predicate,
    files: old?.files ?? null,
    whole: old?.whole,
    use: { conditions: bounds, inserts: true },
    whenIdle: 'There are no rows to add.',
    async find(session, scanned) {
      const conditions = bounds.map((bound) => toDuckDb(bound, schema));
      return {
        deletes: conditions.map((condition) => `FROM (${scanned}) WHERE ${condition}`),
        inserts: await source.rows(session, target),
        rules: conditions.map((condition) => ({
          isBroken: `(${condition}) IS NOT TRUE`,
          fault: `is outside the rows being replaced (${replace ?? ''})`,
        })),
      };
    },
  });
}

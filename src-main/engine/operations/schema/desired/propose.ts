import { isOpen, type Proposal, type ProposedEdit } from '../../../../contract/desired-schemas';
import { clauseOf, type SchemaEdit } from '../../../../contract/schema-edits';
import { transition } from '../../../../contract/text';
import type { Declaration } from '../../../model/declaration';
import type { Evolution } from '../../../model/evolution';
import type { Task } from '../../../util/task';
import { declaredDifferences } from '../declared-differences';
import { EditValidator } from '../edit-validator';
import type { EditContext } from '../table-data';
import { columnEdits, withColumnRules } from './column-edits';
import type { Renames } from './renames';
import { tableEdits, raisesProtocolFurther, type DesiredSchema } from './table-edits';

/** Leaves out the edits that change nothing, and says which the format's rules refuse. */
async function judged(validator: EditValidator, edits: SchemaEdit[], task: Task) {
  const proposed: ProposedEdit[] = [];
  for (const edit of edits) {
    task.signal.throwIfAborted();
    const { verdict, changes, reason, wayForward } = await validator.consider(edit);
    const isRefused = verdict === 'refused' || verdict === 'rewrite';
    const objection = isRefused ? `${reason} ${wayForward ?? ''}`.trim() : null;
    if (changes || isRefused) proposed.push({ edit, clause: clauseOf(edit), objection });
  }
  return proposed;
}

/** No edit makes a column generated. Added without that, it would hold nulls. */
function computedColumns(evolution: Evolution, own: Declaration, desired: Declaration) {
  const known = new Set(own.schema.map(({ identity }) => identity));
  const computed = [...(desired.generated ?? []), ...(desired.identity ?? [])];
  const left = desired.schema.filter(
    ({ name, identity }) =>
      !known.has(identity) && computed.some(({ column }) => column[0] === name),
  );
  const changed = declaredDifferences(own, desired, evolution).filter(({ kind }) =>
    ['generated', 'identity'].includes(kind),
  );
  return {
    schema: desired.schema.filter((field) => !left.includes(field)),
    unreachable: [
      ...left.map(({ name }) => `${name} is generated, and only a new table can have it.`),
      ...changed.map(
        ({ column, before, after }) =>
          `How ${column} is generated cannot change: ${transition(before ?? 'not at all', after ?? 'not at all')}.`,
      ),
    ],
  };
}

/** `desired` must have been aligned with the table through `renames`. `name` is in SQL. */
export async function proposeEdits(
  { table, base, task }: EditContext,
  name: string,
  desired: DesiredSchema,
  { questions }: Renames,
): Promise<Proposal> {
  const evolution = table.evolution(base);
  const { design } = evolution;
  const [own, { declaration }] = [evolution.declaration(), desired];
  const proposal = { table: name, questions, unchecked: declaration.unread ?? [] };
  if (questions.some(isOpen)) return { ...proposal, edits: [], unreachable: [] };

  const { schema, unreachable } = computedColumns(evolution, own, declaration);
  // A format with no lengths keeps `varchar(n)` as a string.
  const rules = { length: own.length && declaration.length, default: declaration.default };
  const columns = columnEdits(design.schema, withColumnRules(design.schema, schema, rules));
  const rest = tableEdits(evolution, own, desired);
  const edits = [...rest.first, ...columns.changes, ...rest.next, ...columns.drops];
  const validator = new EditValidator(evolution, null, task);
  const proposed = await judged(validator, edits, task);
  const unmet = Object.entries(desired.stated.properties ?? {})
    .filter(([key, value]) => raisesProtocolFurther(evolution, validator.design, { key, value }))
    .map(
      ([key, value]) =>
        `${key} = ${value} raises the protocol further than the edits do. Set it with Spark.`,
    );
  return {
    ...proposal,
    edits: proposed,
    unreachable: [...unreachable, ...rest.unreachable, ...unmet],
  };
}

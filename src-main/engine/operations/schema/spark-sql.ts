import type { CheckedEdit } from '../../../contract/schema';
import { clauseOf } from '../../../contract/schema-edits';
import { showUnseen } from '../../../contract/text';
import type { EvolutionStep } from '../../model/evolution';
import { idsOf, overlaps } from '../../model/field-paths';
import type { FieldPath } from '../../model/schema';
import type { EditValidator } from './edit-validator';
import { upgradeRisk } from './wording';

/** Spark only lets a length grow, or turns a char into a varchar. */
function tightensLength({ edit, evidence }: CheckedEdit): boolean {
  return edit.op === 'retype' && evidence !== null;
}

/** Whether a column of the key is NOT NULL only by one of these steps, which Spark cannot take. */
function restsOnNotNull(key: FieldPath[], steps: EvolutionStep[]): boolean {
  return steps.some(
    (step) =>
      step.op === 'nullability' &&
      !step.field.nullable &&
      key.some((path) => overlaps(idsOf(path), idsOf(step.path))),
  );
}

function whyNotInSpark(
  { evolution, made, steps }: EditValidator,
  checked: CheckedEdit,
): string | undefined {
  const { edit, verdict, reason } = checked;
  const step = made.get(checked)?.step;
  if (verdict === 'refused' || verdict === 'rewrite') return reason;
  if (edit.op === 'restore') return 'Spark cannot bring a column back.';
  if (edit.op === 'nullability' && !edit.nullable) return 'Spark cannot make a column NOT NULL.';
  if (tightensLength(checked)) return 'Spark cannot give a column a new or shorter length.';
  if (step?.op === 'length' && step.path.length > 1)
    return 'Spark cannot change a length inside a struct, list or map.';
  if (
    edit.op === 'set-identifiers' &&
    step?.op === 'identifiers' &&
    restsOnNotNull(step.paths, steps)
  )
    return 'Spark cannot make the identifier fields NOT NULL first.';
  const setsDefault = edit.op === 'default' || (edit.op === 'add' && edit.default !== undefined);
  return setsDefault && !evolution.sparkSetsDefaults
    ? 'Spark cannot change defaults in this format.'
    : undefined;
}

/** Each statement is a commit of its own in Spark. What Spark cannot run is left as a comment. */
export function sparkSql(validator: EditValidator): string {
  const { evolution, edits, upgrades, made } = validator;
  const statement = (clause: string) => `ALTER TABLE ${evolution.sparkName} ${clause};`;
  const comment = (text: string) => `-- ${showUnseen(text, {})}`;
  const pending = new Map(upgrades);
  const lines = edits.flatMap((checked) => {
    const obstacle = whyNotInSpark(validator, checked);
    if (obstacle) return [comment(obstacle), comment(statement(checked.clause))];
    if (!checked.changes) return [];
    const enabling = checked.upgrades.flatMap((feature) => {
      const upgrade = pending.get(feature);
      if (!upgrade || !pending.delete(feature)) return [];
      const properties = Object.entries(evolution.sparkProperties(upgrade));
      return [
        comment(upgradeRisk(upgrade).message),
        ...properties.map(([key, value]) =>
          statement(clauseOf({ op: 'set-property', key, value })),
        ),
      ];
    });
    // Spark's ADD COLUMN has no IF NOT EXISTS, and this column is known to be new.
    const edit = made.get(checked)?.sparkEdit ?? checked.edit;
    return [
      ...enabling,
      statement(clauseOf(edit.op === 'add' ? { ...edit, ifNotExists: false } : edit)),
    ];
  });
  const script = `${lines.join('\n')}\n`;
  // Spark would put its own settings in place of `${name}`, even inside quotes.
  return script.includes('${') ? `SET spark.sql.variable.substitute = false;\n${script}` : script;
}

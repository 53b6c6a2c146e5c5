import type { CheckedEdit } from '../../../contract/schema';
import { clauseOf } from '../../../contract/schema-edits';
import { showUnseen } from '../../../contract/text';
import type { Evolution } from '../../model/evolution';
import type { EditValidator } from './edit-validator';
import { upgradeRisk } from './wording';

/** Spark only lets a length grow, or turns a char into a varchar. */
function tightensLength({ edit, evidence }: CheckedEdit): boolean {
  return edit.op === 'retype' && evidence !== null;
}

function whyNotInSpark(evolution: Evolution, checked: CheckedEdit): string | undefined {
  const { edit, verdict, reason } = checked;
  if (verdict === 'refused' || verdict === 'rewrite') return reason;
  if (edit.op === 'restore') return 'Spark cannot bring a column back.';
  if (edit.op === 'nullability' && !edit.nullable) return 'Spark cannot make a column NOT NULL.';
  if (tightensLength(checked)) return 'Spark cannot give a column a new or shorter length.';
  const setsDefault = edit.op === 'default' || (edit.op === 'add' && edit.default !== undefined);
  return setsDefault && !evolution.sparkSetsDefaults
    ? 'Spark cannot change defaults in this format.'
    : undefined;
}

/** Each statement is a commit of its own in Spark. What Spark cannot run is left as a comment. */
export function sparkSql({ evolution, edits, upgrades }: EditValidator): string {
  const statement = (clause: string) => `ALTER TABLE ${evolution.sparkName} ${clause};`;
  const comment = (text: string) => `-- ${showUnseen(text, {})}`;
  const pending = new Map(upgrades);
  const lines = edits.flatMap((checked) => {
    const obstacle = whyNotInSpark(evolution, checked);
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
    const { edit, clause } = checked;
    return [
      ...enabling,
      statement(edit.op === 'add' ? clauseOf({ ...edit, ifNotExists: false }) : clause),
    ];
  });
  const script = `${lines.join('\n')}\n`;
  // Spark would put its own settings in place of `${name}`, even inside quotes.
  return script.includes('${') ? `SET spark.sql.variable.substitute = false;\n${script}` : script;
}

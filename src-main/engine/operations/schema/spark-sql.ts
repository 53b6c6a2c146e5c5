import type { CheckedEdit } from '../../../contract/schema';
import { clauseOf } from '../../../contract/schema-edits';
import { showUnseen } from '../../../contract/text';
import type { EditValidator } from './edit-validator';
import { upgradeRisk } from './wording';

function whyNotInSpark({ edit, verdict, reason }: CheckedEdit): string | undefined {
  if (verdict === 'refused' || verdict === 'rewrite') return reason;
  if (edit.op === 'restore') return 'Spark cannot bring a column back.';
  if (edit.op === 'nullability' && !edit.nullable) return 'Spark cannot make a column NOT NULL.';
  return undefined;
}

/** Each statement is a commit of its own in Spark. What Spark cannot run is left as a comment. */
export function sparkSql({ evolution, edits, upgrades }: EditValidator): string {
  const statement = (clause: string) => `ALTER TABLE ${evolution.sparkName} ${clause};`;
  const comment = (text: string) => `-- ${showUnseen(text, {})}`;
  const pending = new Map(upgrades);
  const lines = edits.flatMap((checked) => {
    const obstacle = whyNotInSpark(checked);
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
    return [...enabling, statement(checked.clause)];
  });
  const script = `${lines.join('\n')}\n`;
  // Spark would put its own settings in place of `${name}`, even inside quotes.
  return script.includes('${') ? `SET spark.sql.variable.substitute = false;\n${script}` : script;
}

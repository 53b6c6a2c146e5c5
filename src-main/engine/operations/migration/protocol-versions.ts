import type { MigrationFinding } from '../../../contract/migrations';
import { raisesProtocolFurther } from '../schema/desired/table-edits';
import { finding } from './findings';
import type { TableReview } from './table-review';

/** Lakewright raises a protocol only as far as features need. Spark goes by the versions that are set. */
export function versionFindings({ table, evolution, design }: TableReview): MigrationFinding[] {
  return table.check.edits.flatMap(({ edit, verdict }, index) => {
    if (edit.op !== 'set-property' || verdict !== 'safe') return [];
    if (!raisesProtocolFurther(evolution, design, edit)) return [];
    const place = { line: table.lines[index] ?? null, table: table.name };
    return finding('protocol-upgrade', 'error', place, {
      message: `If Spark runs it, ${edit.key} = ${edit.value} raises the protocol further than the edits need, and may lock engines out.`,
      hint: 'Leave it out. The protocol rises by itself when a feature is turned on.',
    });
  });
}

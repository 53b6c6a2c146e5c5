import { withParts } from '../../../contract/hints';
import type { Commit } from '../../../contract/history';
import { keep } from '../writing/matched-rows';
import type { ComparedRows } from './compared-rows';
import { KeyRange } from './key-range';
import { netRows } from './net-rows';
import { laterChanges, mayChangeRows, type Step } from './reverted-step';

export const GIVE_KEY = withParts`Name the columns that tell rows apart with ${{ option: 'key' }}`;

/**
 * The later commit that may have changed a row which the step wrote, where no key can tell. That is
 * one which took such a row away and wrote any row but the step's old ones. Others only deleted it.
 */
export function changerOfUntraced(compared: ComparedRows, step: Step): Promise<Commit | undefined> {
  return compared.read(async (reader, rows) => {
    const { session, schema } = reader;
    const cellsOf = (side: string, where: string) => {
      const cells = schema.map((one) => `${reader.column(one, side)} AS ${reader.column(one)}`);
      return keep(session, 'cells', `SELECT ${cells.join(', ')} FROM ${rows} WHERE ${where}`);
    };
    const untraced = await cellsOf('a', 'has_a AND NOT has_n');
    const old = await cellsOf('b', 'has_b');
    const range = await KeyRange.of(reader, untraced, schema);
    const changes = await laterChanges(reader.planning, step);
    const same = reader.sameValues(schema, 'own', 'known');
    for (const commit of step.later.filter(mayChangeRows)) {
      const files = await changes.get(commit.id)?.();
      if (!files) return commit;
      if (files.added.length === 0 || range.within(files).removed.length === 0) continue;
      const net = await netRows(reader, files, { columns: schema });
      const has = async (join: string, sign: string) =>
        (await session.count(
          `FROM ${net} AS own ${join} AS known ON ${same} WHERE surplus ${sign} 0`,
        )) > 0;
      if ((await has(`SEMI JOIN ${untraced}`, '<')) && (await has(`ANTI JOIN ${old}`, '>')))
        return commit;
    }
    return undefined;
  });
}

import { quoted } from '../contract/command-line';
import { orElse } from '../contract/errors';
import type { TableAddress } from '../contract/tables';
import { listed } from '../contract/text';
import type { RowKey } from '../contract/tracing';
import type { CommandSession } from './session';
import { dim } from './text/lines';

export function keySentence({ columns, source }: RowKey): string {
  const names = listed(columns);
  if (source === 'remembered') return `The key remembered for this table is ${names}.`;
  if (source === 'identifier-fields') return `The table's identifier fields are ${names}.`;
  if (source === null) return 'No column or pair of columns was found that tells the rows apart.';
  return `No two rows have the same ${names}, and none has a null there.`;
}

export const keyFlags = (flag: string, { columns }: RowKey): string =>
  columns.map((column) => `${flag} ${quoted(column)}`).join(' ');

/** A remembered key is named and never used, so that a script's result depends on no settings. */
export async function adviseKey({ call, output }: CommandSession, address: TableAddress) {
  if (output.json) return;
  const key = await call('key.get', { address }).catch(orElse(null, 'broken-table', 'unsupported'));
  const advice = key?.source
    ? `${keySentence(key)} Add ${keyFlags('--key', key)} to see the changed cells.`
    : 'Add --key COLUMN to see the changed cells. `lakewright key TABLE` suggests one.';
  output.text([[dim(advice)]]);
}

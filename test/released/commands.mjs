import { FORMATS, ROOT } from './lake.mjs';

const at = (name) => `${ROOT}/${name}`;
const [iceberg, source] = [at('lake/iceberg'), at('more.csv')];

/**
 * `args` make a plan. `again` is what `apply` must be told once more, and `table` is the one that
 * changes, if it is not the first argument.
 */
export function changes(versions) {
  const inBoth = FORMATS.flatMap((format) => {
    const [table, made] = [at(`lake/${format}`), at('made')];
    const [lossy, again] = [
      ['--accept', 'lossy'],
      ['--source', source],
    ];
    return [
      { args: ['restore', table, '--to', versions[format].first] },
      { args: ['revert', table, versions[format].deletion] },
      { args: ['revert', at(`lake/${format}-reverted`), versions[format].revert] },
      { args: ['alter', table, 'ADD COLUMN memo string', "SET TBLPROPERTIES ('owner' = 'ops')"] },
      { args: ['rewrite', at(`lake/${format}-reverted`), 'amount', 'string'] },
      { args: ['delete', table, '--where', 'id = 1'] },
      { args: ['update', table, '--set', 'amount = amount + 1', '--where', "region = 'eu'"] },
      { args: ['merge', table, source, '--key', 'id'], again },
      { args: ['deduplicate', table, '--key', 'region', '--keep-highest', 'id'] },
      { args: ['edit', table, '{"row": {"id": "3"}, "set": {"amount": "0"}}'] },
      { args: ['import', table, source], again },
      { args: ['import', made, source, '--create', format, '--partition-by', 'region'], again },
      { args: ['convert', at('parquet'), '--to', format] },
      { args: ['optimize', table] },
      { args: ['vacuum', table, '--list'] },
      { args: ['repair', at(`${format}-broken`), ...lossy], again: lossy },
      { args: ['repair', at(`${format}-interrupted`), ...lossy], again: lossy },
      { args: ['undo-repair', at(`${format}-repaired`)] },
      {
        args: ['salvage', at(`${format}-broken`), '--to', made, ...lossy],
        again: ['--to', made, ...lossy],
        table: made,
      },
    ];
  });
  const upgrade = ['--upgrade-protocol'];
  const refs = ['tag', 'branch'].flatMap((kind) => [
    { args: [kind, 'create', iceberg, 'new'], table: iceberg },
    { args: [kind, 'remove', iceberg, `old-${kind}`], table: iceberg },
  ]);
  return [
    ...inBoth,
    ...refs,
    {
      args: ['alter', at('lake/delta'), 'RENAME COLUMN amount TO total', ...upgrade],
      again: upgrade,
    },
    { args: ['checkpoint', at('lake/delta')] },
    { args: ['expire', iceberg, '--retain-last', '1', '--list'] },
    { args: ['relocate', at('iceberg-moved')] },
  ];
}

/** Commands that change no table. */
export function readings(versions) {
  const inBoth = FORMATS.flatMap((format) => {
    const [table, { first, deletion }] = [at(`lake/${format}`), versions[format]];
    return [
      ['info', table],
      ['history', at(`lake/${format}-reverted`)],
      ['history', table, '--actions', deletion],
      ['files', table, '--where', 'id = 1'],
      ['diff', table, first, deletion],
      ['diff', table, first, deletion, '--key', 'id'],
      ['lineage', table],
      ['review', table, '--since', first],
      ['review', table, 'ALTER COLUMN amount TYPE string'],
      ['conflicts', table],
      ['conflicts', table, '--race', deletion],
      ['conflicts', table, '--what-if', 'append', '--against', 'delete'],
      ['query', table, 'SELECT id FROM t ORDER BY id'],
      ['doctor', at(`${format}-repaired`)],
      ['doctor', at(`${format}-interrupted`)],
      ['repair', table],
    ];
  });
  return [
    ...inBoth,
    ['tables', at('lake')],
    ['doctor', at('lake'), '--all'],
    ['refs', at('lake/iceberg-reverted')],
    ['conflicts', at('lake/delta'), '--explain', at('exception.txt')],
    ['catalogs'],
    ['info', at('nowhere')],
    ['demo', at('demo')],
  ];
}

import { objectionTo } from '../../contract/schema';
import { planChange, type ChangeOptions } from '../changes';
import type { CliCommand } from '../command';
import { addressOf } from '../options';
import type { CommandSession } from '../session';
import { addClusterOptions, clusterOf } from '../spark';
import { checkLines } from '../text/schema';

const CLAUSES = `
Each CLAUSE is one argument, and all go in as one commit:
  ADD COLUMN [IF NOT EXISTS] c TYPE [DEFAULT v] [COMMENT 'text'] [FIRST | AFTER c]
  DROP COLUMN [IF EXISTS] c [IF EMPTY]
  RESTORE COLUMN c [ID n] [AS name]
  RENAME COLUMN a TO b
  ALTER COLUMN c TYPE t | SET NOT NULL | DROP NOT NULL | COMMENT 'text'
  ALTER COLUMN c SET DEFAULT v | DROP DEFAULT | FIRST | AFTER other
  SET TBLPROPERTIES ('key' = 'value'), UNSET TBLPROPERTIES [IF EXISTS] ('key')
  ADD CONSTRAINT name CHECK (condition), DROP CONSTRAINT [IF EXISTS] name
  ADD PARTITION FIELD day(ts) [AS name], DROP PARTITION FIELD day(ts)
  REPLACE PARTITION FIELD day(ts) WITH hour(ts)
  CLUSTER BY (a, b) | NONE
  WRITE [DISTRIBUTED BY PARTITION] [[LOCALLY] ORDERED BY a DESC, b | UNORDERED]
  SET IDENTIFIER FIELDS a, b, DROP IDENTIFIER FIELDS a
  DROP FEATURE name`;

async function alter(
  session: CommandSession,
  table: string,
  clauses: string[],
  options: ChangeOptions,
) {
  const address = addressOf(table, options);
  const edits = await session.call('schema.parse', { clauses, address });
  const cluster = await clusterOf(options);
  const check = await session.call('schema.check', {
    address,
    edits,
    cluster,
    timeZone: options.timeZone,
  });
  session.output.members({ edits: check.edits, upgrades: check.upgrades });
  session.output.text([...checkLines(check), []]);
  const objection = objectionTo(check.edits);
  if (objection && !check.refusal) throw objection;
  // Each edit keeps its basis, so it still means what was just printed if the table changes
  // meanwhile.
  const intent = { kind: 'alter', edits: check.edits.map(({ edit }) => edit) } as const;
  await planChange(session, table, intent, options);
}

export function addAlter(program: CliCommand): void {
  program
    .tableCommand('alter', 'Change columns, properties, constraints or partitioning')
    .argument('<CLAUSE...>', "a clause of Spark's ALTER TABLE, or whole statements on TABLE")
    .addHelpText('after', CLAUSES)
    .timeZoneOption('in which to check a new constraint')
    .with(addClusterOptions)
    .upgradeOption()
    .changeOptions()
    .runs(alter);
}

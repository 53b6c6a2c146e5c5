import { InvalidArgumentError, Option, type Command } from 'commander';
import type { IntentOf } from '../../contract/intents';
import { MAX_RETAIN_HOURS, MIN_TARGET_BYTES, parseSize } from '../../contract/maintenance';
import { planChange, reviewPlan, withChangeOptions, type ChangeOptions } from '../changes';
import { listFilesToDelete } from '../cleanups';
import {
  addressOf,
  nonEmpty,
  repeated,
  tableCommand,
  timeZoneOption,
  whereOption,
  wholeNumber,
} from '../options';
import type { CommandSession } from '../session';
import { withSparkOptions } from '../spark';

interface OptimizeOptions extends ChangeOptions {
  where?: string;
  sortBy?: string[];
  targetSize?: number;
}

interface CleanupOptions extends ChangeOptions {
  retainHours?: number;
  retainLast?: number;
  list?: boolean;
}

function size(text: string): number {
  const value = parseSize(text) ?? 0;
  if (value >= MIN_TARGET_BYTES) return value;
  throw new InvalidArgumentError('It must be a size of at least 64KB, such as 128MB.');
}

function addOptimize(program: Command, session: CommandSession): void {
  const command = tableCommand(program, 'optimize', 'Merge small files, and apply pending deletes')
    .addOption(whereOption('only the files that may hold a matching row'))
    .option(
      '--sort-by <COLUMN>',
      'rewrite every file, with each partition in this order; repeat for more columns',
      (name: string, earlier?: string[]) => repeated(nonEmpty(name), earlier),
    )
    .option('--target-size <SIZE>', "for example 128MB (default: the table's)", size)
    .addOption(timeZoneOption());
  withChangeOptions(withSparkOptions(command)).action((table: string, options: OptimizeOptions) => {
    const { where, sortBy, targetSize: targetBytes } = options;
    return planChange(session, table, { kind: 'optimize', where, sortBy, targetBytes }, options);
  });
}

function addCheckpoint(program: Command, session: CommandSession): void {
  const summary = 'Write a Delta checkpoint of the latest version';
  withChangeOptions(tableCommand(program, 'checkpoint', summary)).action(
    (table: string, options: ChangeOptions) =>
      planChange(session, table, { kind: 'checkpoint' }, options),
  );
}

function addCleanup(
  command: Command,
  session: CommandSession,
  kind: IntentOf<'vacuum' | 'expire'>['kind'],
): void {
  command
    .addOption(
      new Option(
        '--retain-hours <N>',
        "keep what is younger than this (default: the table's retention)",
      ).argParser(wholeNumber(0, MAX_RETAIN_HOURS)),
    )
    .option('--list', 'list every file that would be deleted; in JSON, as "files"');
  withChangeOptions(command).action(async (table: string, options: CleanupOptions) => {
    const { retainHours, retainLast } = options;
    const plan = await session.call('plan.create', {
      address: addressOf(table, options),
      intent: kind === 'expire' ? { kind, retainHours, retainLast } : { kind, retainHours },
    });
    if (options.list) await listFilesToDelete(session, plan);
    await reviewPlan(session, plan, options);
  });
}

export function addMaintenance(program: Command, session: CommandSession): void {
  addOptimize(program, session);
  addCheckpoint(program, session);
  addCleanup(
    tableCommand(program, 'vacuum', 'Delete old files that the table no longer needs, for good'),
    session,
    'vacuum',
  );
  addCleanup(
    tableCommand(program, 'expire', 'Drop old Iceberg snapshots and delete their files').option(
      '--retain-last <N>',
      'keep at least this many snapshots of each branch',
      wholeNumber(1),
    ),
    session,
    'expire',
  );
}

import { InvalidArgumentError, Option, type Command } from 'commander';
import { LakewrightError } from '../../contract/errors';
import { equalKeys, plannedEdit, UPSERT, type PlannedEdit } from '../../contract/row-changes';
import { planChange, withChangeOptions, type ChangeOptions } from '../changes';
import {
  nonEmpty,
  repeated,
  tableCommand,
  textOption,
  timeZoneOption,
  whereOption,
} from '../options';
import type { CommandSession } from '../session';
import { addReadOptions, sourceOf, type ReadFlags } from '../source-options';
import { withSparkOptions } from '../spark';

const withRowOptions = (command: Command) =>
  withChangeOptions(withSparkOptions(command.addOption(timeZoneOption())));

const MERGE_HELP = `
The table is t and the files are s. Each --when is a clause of Spark's MERGE:
  MATCHED [AND condition] THEN UPDATE SET * | UPDATE SET c = value, ... | DELETE
  NOT MATCHED [AND condition] THEN INSERT * | INSERT (c, ...) VALUES (value, ...)
  NOT MATCHED BY SOURCE [AND condition] THEN UPDATE SET c = value, ... | DELETE
Without --when, matched rows are updated and the others inserted.`;

const EDIT_HELP = `
Each EDIT names exactly one row by its values, all as text or null:
  {"row": {"id": "7"}, "set": {"status": "paid", "note": null}}
A command from the app, or from a saved plan, has the row's place as "at" instead.`;

const several = (flags: string, help: string) =>
  new Option(flags, `${help} (repeatable)`).argParser((value, earlier: string[] | undefined) =>
    repeated(nonEmpty(value), earlier),
  );

const rowsOption = (verb: string) =>
  whereOption(`the rows to ${verb}; "true" for all`).makeOptionMandatory();

export function addDelete(program: Command, session: CommandSession): void {
  const command = tableCommand(program, 'delete', 'Delete the rows that match a condition');
  withRowOptions(command.addOption(rowsOption('delete'))).action(
    (table: string, options: ChangeOptions & { where: string }) =>
      planChange(session, table, { kind: 'delete', where: options.where }, options),
  );
}

export function addUpdate(program: Command, session: CommandSession): void {
  const command = tableCommand(program, 'update', 'Set columns in the rows that match a condition')
    .addOption(several('--set <SQL>', 'column = value').makeOptionMandatory())
    .addOption(rowsOption('update'));
  withRowOptions(command).action(
    (table: string, { set, where, ...options }: ChangeOptions & { set: string[]; where: string }) =>
      planChange(session, table, { kind: 'update', set, where }, options),
  );
}

type MergeOptions = ChangeOptions & ReadFlags & { key?: string[]; on?: string; when?: string[] };

export function addMerge(program: Command, session: CommandSession): void {
  const command = tableCommand(program, 'merge', 'Update, insert and delete rows from files')
    .argument('<FILE...>', 'JSON Lines, CSV or Parquet')
    .addOption(several('--key <COLUMN>', 'a column that matches rows').conflicts('on'))
    .addOption(textOption('--on <SQL>', 'a condition that matches rows, such as t.id = s.id'))
    .addOption(several('--when <SQL>', 'what to do with a row'))
    .addHelpText('after', MERGE_HELP);
  withRowOptions(addReadOptions(command)).action(
    (table: string, files: string[], options: MergeOptions) => {
      const { key = [], on = equalKeys(key), when: clauses = [...UPSERT] } = options;
      if (on === '') {
        throw new LakewrightError('invalid-input', 'Nothing says which rows match.', {
          hint: 'Add --key COLUMN, or --on with a condition.',
        });
      }
      const source = sourceOf(files, options);
      return planChange(session, table, { kind: 'merge', source, on, clauses }, options);
    },
  );
}

interface DuplicateOptions extends ChangeOptions {
  key?: string[];
  keepHighest?: string;
  keepLowest?: string;
  where?: string;
}

export function addDeduplicate(program: Command, session: CommandSession): void {
  const keeping = (end: string) =>
    textOption(`--keep-${end} <COLUMN>`, `keep the row with the ${end} value here`);
  const command = tableCommand(program, 'deduplicate', 'Keep one row for each key')
    .addOption(
      several('--key <COLUMN>', 'a column of the key; without it, whole rows are compared'),
    )
    .addOption(keeping('highest').conflicts('keepLowest'))
    .addOption(keeping('lowest'))
    .addOption(whereOption('look only among these rows'));
  withRowOptions(command).action((table: string, options: DuplicateOptions) => {
    const { key: keys = [], keepHighest, keepLowest, where } = options;
    const column = keepHighest ?? keepLowest;
    const end = keepHighest === undefined ? 'lowest' : 'highest';
    const keep = column === undefined ? undefined : ({ end, column } as const);
    return planChange(session, table, { kind: 'deduplicate', keys, keep, where }, options);
  });
}

function moreEdits(text: string, earlier: PlannedEdit[] = []): PlannedEdit[] {
  try {
    return [...earlier, plannedEdit.parse(JSON.parse(text))];
  } catch {
    throw new InvalidArgumentError(
      'It must be JSON with "row" and "set", whose values are text or null.',
    );
  }
}

export function addEdit(program: Command, session: CommandSession): void {
  const command = tableCommand(program, 'edit', 'Change single cells, as in the grid')
    .argument('<EDIT...>', 'a row and its new cells, as JSON', moreEdits)
    .addHelpText('after', EDIT_HELP);
  withRowOptions(command).action((table: string, edits: PlannedEdit[], options: ChangeOptions) =>
    planChange(session, table, { kind: 'edit-cells', edits }, options),
  );
}

export function addRewrite(program: Command, session: CommandSession): void {
  const command = tableCommand(program, 'rewrite', 'Convert a column by writing every file again')
    .argument('<COLUMN>', 'a column, or a path such as address.zip', nonEmpty)
    .argument('<TYPE>', 'its new type, in Spark SQL', nonEmpty);
  withChangeOptions(command.addOption(timeZoneOption())).action(
    async (table: string, path: string, type: string, options: ChangeOptions) => {
      const clauses = [`ALTER COLUMN ${path} TYPE ${type}`];
      const [edit, ...others] = await session.call('schema.parse', { clauses });
      if (edit?.op !== 'retype' || others.length > 0)
        throw new LakewrightError('invalid-input', 'Name one column and one type.');
      const intent = { kind: 'rewrite-column', column: edit.column, type: edit.type } as const;
      await planChange(session, table, intent, options);
    },
  );
}

import { withParts, type Hint } from '../../contract/hints';
import { showUnseen } from '../../contract/text';
import { stringifyJson, type Json } from '../codecs/json';
import { typeName, type Field } from '../model/schema';
import { faultAt, type SourceFile } from './file';

const LONGEST_SHOWN = 80;
const NULL_WORDS = /^(null|none|nil|na|n\/a|#n\/a|\\n|-)$/i;

export function shown(value: Json): string {
  const isNumber = typeof value === 'number';
  const text = showUnseen(isNumber ? String(value) : stringifyJson(value), {});
  return text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : text;
}

/** A value that its column cannot take. Whoever knows the line turns it into an error. */
export class ValueMismatch extends Error {
  constructor(
    fault: string,
    readonly hint: Hint,
  ) {
    super(fault);
  }

  at(file: SourceFile, line: number) {
    return faultAt(file, line, this.message, this.hint);
  }
}

export function cannotHold(
  column: string,
  { type }: Field,
  value: string,
  hint?: Hint,
): ValueMismatch {
  return new ValueMismatch(
    `column ${column} is ${typeName(type)}, and cannot hold ${value}`,
    hint ?? 'Correct the value, or give the column a type that holds it.',
  );
}

export function nullHint(text: string): Hint | undefined {
  return NULL_WORDS.test(text)
    ? withParts`If it stands for no value, say so with ${{ option: 'nulls', value: text, cli: `--null '${text}'` }}.`
    : undefined;
}

export function cannotBeNull(column: string): ValueMismatch {
  return new ValueMismatch(`column ${column} cannot be null`, 'Give it a value in every row.');
}

export function noSuchColumn(column: string, isNested: boolean): ValueMismatch {
  return new ValueMismatch(`the table has no column ${showUnseen(column, {})}`, [
    'Add it with ',
    { action: 'alter', cli: '--add-columns' },
    {
      cli: isNested ? '' : ', leave it out with --exclude, or match it to a column with --rename',
      window: ' first, or leave it out of the files',
    },
    '.',
  ]);
}

export function givenTwice(column: string): ValueMismatch {
  return new ValueMismatch(`column ${column} is given twice`, 'Remove or rename one of the two.');
}

export function lacksZone(column: string, value: string): ValueMismatch {
  return new ValueMismatch(
    `in column ${column}, ${value} has no time zone, and the table does not record its own`,
    ['Give the time zone of the jobs that write this table, with ', { option: 'timeZone' }, '.'],
  );
}

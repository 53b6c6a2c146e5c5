import { isOpen, type Proposal } from './desired-schemas';
import { showUnseen } from './text';

/** A line break in a name must not end the comment. */
const comment = (text: string) => `-- ${showUnseen(text, {})}`;

function linesOf({ table, edits, unreachable, unchecked }: Proposal): string[] {
  const isSame = edits.length + unreachable.length === 0;
  return [
    ...(isSame ? [comment(`${table} needs no edit.`)] : []),
    ...unreachable.map((text) => comment(`${table}, not reached: ${text}`)),
    ...unchecked.map((text) => comment(`${table}, not compared: ${text}`)),
    ...edits.flatMap(({ edit, clause, objection }) => [
      ...(edit.op === 'drop'
        ? [comment('The schema lacks this column. Its values go with it.')]
        : []),
      ...(objection ? [comment(`Refused: ${objection}`)] : []),
      `ALTER TABLE ${table} ${clause};`,
    ]),
  ];
}

/** The proposals as a migration. There is none while a question is open. */
export function migrationScript(proposals: Proposal[]): string | null {
  if (proposals.some(({ questions }) => questions.some(isOpen))) return null;
  return proposals.map((proposal) => `${linesOf(proposal).join('\n')}\n`).join('\n');
}

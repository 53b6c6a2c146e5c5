import type { RenameAnswer, RenameQuestion } from '../../../../contract/desired-schemas';
import { invalidInput } from '../../../../contract/errors';
import { quotedName, quotedPath } from '../../../../contract/spark-quoting';
import { typeSql } from '../../../expression';
import { findByName, type Field } from '../../../model/schema';
import { nearestNames } from '../../../util/nearest-names';

/** Puts the user's answers to the columns that a desired schema lacks. It never guesses. */
export class Renames {
  readonly questions: RenameQuestion[] = [];
  readonly used = new Set<RenameAnswer>();

  /** `tableNames` may each stand in front of a column in an answer. */
  constructor(
    private readonly answers: RenameAnswer[],
    private readonly tableNames: string[] = [],
  ) {}

  /** Among siblings, the missing field that each new one is said to be. */
  readonly match = (parents: string[], missing: Field[], added: Field[]): Map<Field, Field> => {
    const pairs = new Map<Field, Field>();
    const asked = missing.map((field) => {
      const path = [...parents, field.name];
      const answer = this.#answerFor(path);
      const partner = answer?.to ? this.#partner(quotedPath(path), answer.to, added) : undefined;
      const rival = partner && pairs.get(partner);
      if (rival) {
        const message = `Both ${rival.name} and ${field.name} are renamed to ${partner.name}.`;
        throw invalidInput(message, 'Drop one of them, or give it another name.');
      }
      if (partner) pairs.set(partner, field);
      return { field, path, answer: answer ? { to: partner?.name ?? null } : null };
    });
    if (added.length === 0) return pairs;
    for (const { field, path, answer } of asked) {
      const free = added.filter((other) => (pairs.get(other) ?? field) === field);
      this.questions.push({
        column: quotedPath(path),
        type: typeSql(field.type),
        candidates: likeliestFirst(field, free),
        answer,
      });
    }
    return pairs;
  };

  #answerFor(path: string[]): RenameAnswer | undefined {
    const spellings = [quotedPath(path), path.join('.')].flatMap((column) =>
      [column, ...this.tableNames.map((table) => `${table}.${column}`)].map((text) =>
        text.toLowerCase(),
      ),
    );
    const found = this.answers.filter(({ column }) => spellings.includes(column.toLowerCase()));
    if (new Set(found.map(({ to }) => to)).size > 1)
      throw invalidInput(`There are two answers for ${quotedPath(path)}.`, 'Keep one of them.');
    for (const answer of found) this.used.add(answer);
    return found[0];
  }

  #partner(column: string, to: string, added: Field[]): Field {
    const partner = findByName(added, to) ?? added.find(({ name }) => quotedName(name) === to);
    if (partner) return partner;
    throw invalidInput(
      `${column} cannot be renamed to ${to}, which is not a new column beside it.`,
      `The new columns there are: ${added.map(({ name }) => name).join(', ') || 'none'}.`,
    );
  }
}

/** Those of the same type, and among equals those with a near name. */
function likeliestFirst(missing: Field, added: Field[]): RenameQuestion['candidates'] {
  const candidates = added.map(({ name, type }) => ({ name, type: typeSql(type) }));
  const nearest = nearestNames(
    missing.name,
    added.map(({ name }) => name),
  ).reverse();
  const score = ({ name, type }: (typeof candidates)[number]) =>
    (type === typeSql(missing.type) ? added.length + 1 : 0) + nearest.indexOf(name);
  return candidates.sort((left, right) => score(right) - score(left));
}

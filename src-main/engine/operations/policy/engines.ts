import type { FormatName } from '../../../contract/tables';
import { listed } from '../../../contract/text';
import { supportFor, type Answer, type Requirement } from '../../model/engine-support';
import { ENGINE_RULES, type EngineUse } from './policy';

export interface EngineProblem {
  rule: string;
  engine: string;
  feature: string;
  message: string;
  hint: string;
}

function wordsFor(
  { facts, version, side }: EngineUse,
  { feature, title }: Requirement,
  answer: Answer,
) {
  const name = version === null ? facts.title : `${facts.title} ${version}`;
  const verb = side === 'readers' ? 'read' : 'write';
  if (answer.state === 'lacking') {
    return {
      message: `${name} cannot ${verb} a table with ${title}. Source: ${answer.source}.`,
      hint: answer.from
        ? `Move it to ${answer.from} or later, and say so in the policy.`
        : 'No version is known to. Do without the feature, or move that work to another engine.',
    };
  }
  if (answer.state === 'partial') {
    return {
      message: `${name} can ${verb} a table with ${title}, except for its ${listed(answer.parts)}. Source: ${answer.source}.`,
      hint: `If nobody relies on that, waive ${ENGINE_RULES.partial}.`,
    };
  }
  return {
    message: `It is unknown whether ${name} can ${verb} a table with ${title}.`,
    hint: `Try it on a copy of the table. If it works, waive ${ENGINE_RULES.unknown} for the feature ${feature}.`,
  };
}

/** Each engine that lacks one of the requirements, or may lack it. */
export function engineProblems(
  uses: EngineUse[],
  format: FormatName,
  requirements: Requirement[],
): EngineProblem[] {
  return uses.flatMap((use) => {
    const { engine, facts, version, side } = use;
    return requirements.flatMap((requirement) => {
      const { feature, affects } = requirement;
      if (side === 'readers' && affects === 'writers') return [];
      const answer = supportFor(facts, version, side, format, feature);
      if (answer.state === 'supported') return [];
      const rule = ENGINE_RULES[answer.state];
      return [{ rule, engine, feature, ...wordsFor(use, requirement, answer) }];
    });
  });
}

import type { Method } from '../contract/methods';
import { stageRace } from '../engine/demo/race';
import { contention, explainRace } from '../engine/operations/conflicts/contention';
import { explainError } from '../engine/operations/conflicts/explain-error';
import { whatIf } from '../engine/operations/conflicts/what-if';
import type { Handlers } from './engine';

export const conflictHandlers: Handlers<Method & `conflicts.${string}`> = {
  'conflicts.judge': ({ planner }, { address, ...basis }, task) =>
    planner.judge(address, basis, task),

  'conflicts.history': async ({ tables }, { address, limit }, task) =>
    contention(await tables.open(address, task), limit, task),

  'conflicts.race': async ({ tables }, { address, version }, task) =>
    explainRace(await tables.open(address, task), version, task),

  'conflicts.whatIf': async ({ tables }, { address, scenario }, task) =>
    whatIf(await tables.open(address, task), scenario, task),

  'conflicts.explain': async ({ tables, context }, { address, ...error }, task) =>
    explainError(context, await tables.open(address, task), error, task),

  'conflicts.stageRace': async ({ tables, context }, { address }, task) =>
    stageRace(context, await tables.open(address, task), task),
};

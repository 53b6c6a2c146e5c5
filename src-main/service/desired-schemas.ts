import { proposeForLake } from '../engine/operations/migration/propose';
import type { Handlers } from './engine';
import { listLake } from './lake';

export const desiredHandlers: Handlers<'desired.propose'> = {
  'desired.propose': async (engine, request, task) =>
    proposeForLake(engine.tables, await listLake(engine, request, task), request, task),
};

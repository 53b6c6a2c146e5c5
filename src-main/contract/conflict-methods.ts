import { z } from 'zod';
import {
  simulatedOperation,
  scenario,
  type Contention,
  type ErrorExplanation,
  type Fork,
  type Race,
  type StagedRace,
  type WhatIf,
} from './conflicts';
import { intent } from './intents';
import { tableAddress } from './tables';

export const MAX_TRAIL = 100_000;

const table = { address: tableAddress };

export const conflictInputs = {
  /** Judges an intent, worked out at the base with this token, against what has arrived since. */
  'conflicts.judge': z.strictObject({ ...table, intent, baseToken: z.string().min(1) }),
  'conflicts.history': z.strictObject({ ...table, limit: z.int().min(1).max(MAX_TRAIL) }),
  'conflicts.race': z.strictObject({ ...table, version: z.string().min(1) }),
  'conflicts.whatIf': z.strictObject({ ...table, scenario }),
  /** `job` is what the failed job was doing, where the user knows. */
  'conflicts.explain': z.strictObject({
    ...table,
    text: z.string(),
    job: simulatedOperation.optional(),
  }),
  /** Commits to the demo's table, and refuses any other. */
  'conflicts.stageRace': z.strictObject(table),
};

export interface ConflictOutputs {
  'conflicts.judge': Fork;
  'conflicts.history': Contention;
  'conflicts.race': Race;
  'conflicts.whatIf': WhatIf;
  'conflicts.explain': ErrorExplanation;
  'conflicts.stageRace': StagedRace;
}

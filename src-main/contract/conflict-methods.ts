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
import { takes } from './define-method';
import { intent } from './intents';
import { tableAddress } from './tables';

export const MAX_TRAIL = 100_000;

const table = { address: tableAddress };

export const conflictMethods = {
  /** Judges an intent, worked out at the base with this token, against what has arrived since. */
  'conflicts.judge': takes({ ...table, intent, baseToken: z.string().min(1) }).returns<Fork>(),
  'conflicts.history': takes({
    ...table,
    limit: z.int().min(1).max(MAX_TRAIL),
  }).returns<Contention>(),
  'conflicts.race': takes({ ...table, version: z.string().min(1) }).returns<Race>(),
  'conflicts.whatIf': takes({ ...table, scenario }).returns<WhatIf>(),
  /** `job` is what the failed job was doing, where the user knows. */
  'conflicts.explain': takes({
    ...table,
    text: z.string(),
    job: simulatedOperation.optional(),
  }).returns<ErrorExplanation>(),
  /** Commits to the demo's table, and refuses any other. */
  'conflicts.stageRace': takes(table).returns<StagedRace>(),
};

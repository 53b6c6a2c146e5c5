import type { StepEffect } from '../../model/evolution';

/** What a step does, and the protocol features that it needs. */
export interface Outcome extends Omit<StepEffect, 'upgrades'> {
  needs?: string[];
}

import { setTimeout as sleep } from 'node:timers/promises';

/** How many times a commit is attempted against concurrent writers. */
export const COMMIT_ATTEMPTS = 12;
const FIRST_WAIT = 10;
const LONGEST_WAIT = 1000;

/** Waits a random time that grows with each lost race, so that writers stop colliding. */
export function backOff(tries: number): Promise<void> {
  return sleep(Math.random() * Math.min(LONGEST_WAIT, FIRST_WAIT * 2 ** tries));
}

export const OUT_OF_TRIES = `Other writers got there first ${COMMIT_ATTEMPTS} times in a row.`;

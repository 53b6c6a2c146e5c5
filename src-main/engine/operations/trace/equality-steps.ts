import { filesOf } from '../../model/deletes';
import type { Steps, TimedEqualityFile } from '../../model/file-history';
import type { FileEvent } from './trace';

/** When equality deletes apply to the form of a data file that an event gives it. */

/** The delete files that apply to it in any step. */
export function equalityFilesOn({ step, until, equalities }: FileEvent): TimedEqualityFile[] {
  return equalities.flatMap(filesOf).filter((file) => file.from < until && file.until > step);
}

/** The later steps in which one of these begins or ceases to apply to it, in order. */
export function stepsChanging({ step, until }: FileEvent, files: Steps[]): number[] {
  const steps = new Set(files.flatMap((file) => [file.from, file.until]));
  return [...steps].filter((one) => one > step && one < until).sort((a, b) => a - b);
}

function findMaskedSteps({ step, until, equalities }: FileEvent): Steps | undefined {
  let [first, end] = [Infinity, -Infinity];
  for (const { shared, length } of equalities) {
    for (let place = 0; place < length; place++) {
      const file = shared[place] as Steps;
      if (file.from >= until || file.until <= step) continue;
      first = Math.min(first, file.from);
      end = Math.max(end, file.until);
    }
  }
  return first < end ? { from: Math.max(first, step), until: Math.min(end, until) } : undefined;
}

/** Every column's statistics ask again. */
const masked = new WeakMap<FileEvent, Steps | undefined>();

/** From the first step in which any applies to the last. Undefined if none ever does. */
export function maskedSteps(event: FileEvent): Steps | undefined {
  if (event.equalities.length > 0 && !masked.has(event)) masked.set(event, findMaskedSteps(event));
  return masked.get(event);
}

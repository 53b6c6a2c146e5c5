import { planRefused } from '../contract/errors';
import type { Output } from '../contract/methods';
import { count, plural, showUnseen } from '../contract/text';
import { groupsByKey } from '../engine/util/collections';

/** A system dialog does not scroll, so further lines would be agreed to unseen. */
const MOST_READS = 12;

function readsOf(sources: string[]): string[] {
  if (sources.length <= MOST_READS) return sources;
  const folders = groupsByKey(sources, (path) => path.slice(0, path.lastIndexOf('/') + 1));
  if (folders.size <= MOST_READS)
    return [...folders].map(([folder, files]) => `${plural(files.length, 'file')} in ${folder}`);
  throw planRefused(
    `The plan reads files in ${count(folders.size)} folders, which are too many to confirm here.`,
    'Make the plan again in the app, or apply the file on the command line.',
  );
}

/** What a plan file would have read or written, a line each, for the user to agree to. */
export function placesIn({ sources, consent, creates }: Output<'plan.demands'>): string[] {
  const catalog = creates?.catalog === undefined ? '' : ` in the catalog ${creates.catalog}`;
  return [
    ...(creates ? [`Creates the table ${creates.table}${catalog}`] : []),
    ...(consent.to === undefined ? [] : [`Writes a new table to ${consent.to}`]),
    ...(consent.backup === undefined ? [] : [`Reads the backup in ${consent.backup}`]),
    ...readsOf(sources).map((source) => `Reads ${source}`),
  ].map((place) => showUnseen(place, {}));
}

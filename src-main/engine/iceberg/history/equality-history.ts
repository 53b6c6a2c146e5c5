import type { FileHistory, Steps } from '../../model/file-history';
import { entryOf } from '../files/data-file';
import { listingOf } from '../files/delete-index';
import { EqualityIndex } from '../files/equality-index';
import type { ManifestEntry } from '../manifests/entry';
import type { SchemaJson } from '../metadata/shapes';
import type { TableState } from '../state';

/** The equality delete files that one step added and removed. */
export interface EqualityChanges {
  added: ManifestEntry[];
  removed: ManifestEntry[];
}

/** One index of every equality delete file of a history, each with the steps in which it is live. */
export function equalityHistory(
  state: TableState,
  schema: SchemaJson,
  steps: EqualityChanges[],
): FileHistory['equalityDeletes'] {
  const all: { entry: ManifestEntry; facts: Steps }[] = [];
  const live = new Map<string, Steps[]>();
  for (const [step, { added, removed }] of steps.entries()) {
    for (const entry of removed) {
      const facts = live.get(listingOf(entry))?.pop();
      if (facts) facts.until = step;
    }
    for (const entry of added) {
      const [key, facts] = [listingOf(entry), { from: step, until: Infinity }];
      live.set(key, [...(live.get(key) ?? []), facts]);
      all.push({ entry, facts });
    }
  }
  const index = new EqualityIndex(state, schema, all);
  return (file) => index.forFile(entryOf(file));
}

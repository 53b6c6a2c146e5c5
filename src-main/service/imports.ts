import { LakewrightError } from '../contract/errors';
import type { ImportOutputs } from '../contract/imports';
import type { Intent, Plan } from '../contract/plans';
import { inspectFolder } from '../engine/operations/convert/convert';
import { siteFor } from '../engine/operations/import/founding';
import { previewSource } from '../engine/operations/import/preview';
import { toLocation } from '../engine/storage/locations';
import type { Handlers } from './engine';

export function pathsIn(intent: Intent): string[] {
  if (intent.kind === 'convert') return intent.folder === undefined ? [] : [intent.folder];
  return 'source' in intent ? intent.source.files : [];
}

/** A plan file never chooses what is read: the user names the same files again. */
export function requireNamedSources({ intent }: Plan, named: string[] = []): void {
  const given = new Set(named.map(toLocation));
  const paths = pathsIn(intent);
  if (paths.every((path) => given.has(path)) && given.size === paths.length) return;
  throw new LakewrightError(
    'invalid-plan',
    paths.length === 0
      ? 'The plan reads no files of yours.'
      : `The plan reads ${paths.join(', ')}, and a plan file cannot choose what is read.`,
    {
      hint:
        paths.length === 0
          ? 'Leave --source out.'
          : 'If that is what you mean, name each with --source in lakewright apply.',
    },
  );
}

export const importHandlers: Handlers<keyof ImportOutputs> = {
  async 'import.preview'({ context, tables }, { source, address }, task) {
    const table = address && (await tables.open(address, task));
    const schema = (await table?.snapshot(undefined, task))?.schema ?? [];
    return previewSource(context, source, schema, task);
  },

  'convert.inspect': async ({ tables }, { address, intent }, task) =>
    (await inspectFolder(await siteFor(tables, address, intent, task), intent)).report,
};

import { LakewrightError } from '../../../contract/errors';
import type { Intent, Risk } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import { firstWhere } from '../../model/collections';
import { fileKey, type FileChanges } from '../../model/data-file';
import { revertBlocked } from '../../model/outcomes';
import type { Snapshot } from '../../model/table';
import { lineageAfter } from '../history';
import { requireAllowed, requireVersion } from '../requirements';
import type { Ground, Proposal } from './proposal';

const STALE_ROWS: Risk = {
  code: 'later-changes-not-applied',
  severity: 'warning',
  message:
    'Rows return as they were then. Later updates and deletes did not see them, and rows loaded again since will be there twice.',
};

/** What later commits did to the files that the revert needs, as the end of a sentence. */
function clash(undo: FileChanges, since: FileChanges): string | undefined {
  const leaving = new Set(undo.removed.map(fileKey));
  const gone = since.removed.filter((file) => leaving.has(fileKey(file)));
  if (gone.length > 0) return `changed or removed ${plural(gone.length, 'file')} that it wrote`;
  const returning = new Set(undo.added.map(({ location }) => location));
  const back = since.added.filter(({ location }) => returning.has(location));
  return back.length > 0
    ? `already brought back ${plural(back.length, 'file')} that it removed`
    : undefined;
}

async function requireNoClash(
  { table, base, task }: Ground,
  commit: Snapshot,
  version: string,
  undo: FileChanges,
): Promise<void> {
  const noun = table.traits.versionNoun;
  const later = await lineageAfter(table, version, base.version, task);
  if (!later) {
    throw new LakewrightError(
      'unsafe-operation',
      `Cannot revert ${noun} ${version}: the table as it is now was not built on it.`,
      {
        hint: 'It is on another branch, or has been rolled back already.',
      },
    );
  }
  const clashAt = async (snapshot: Snapshot) =>
    clash(undo, await table.changedFiles(commit, snapshot, task));
  const deed = await clashAt(base);
  if (deed === undefined) return;
  const deedOf = async (candidate: string) => clashAt(await table.snapshot(candidate, task));
  const culprit =
    later[await firstWhere(later, async (candidate) => (await deedOf(candidate)) !== undefined)] ??
    version;
  throw revertBlocked(noun, version, culprit, (await deedOf(culprit)) ?? deed);
}

export async function proposeRevert(
  ground: Ground,
  intent: Intent & { kind: 'revert' },
): Promise<Proposal> {
  const { table, base, files, task } = ground;
  requireAllowed(base, 'revert');
  const noun = table.traits.versionNoun;
  const commit = await table.snapshot(intent.version, task);
  const version = requireVersion(table, commit);
  if (commit.parent === null) {
    throw new LakewrightError(
      'unsafe-operation',
      `Cannot revert ${noun} ${version}: it is the table's first.`,
      {
        hint: 'There is nothing before it to go back to. Choose a later one.',
      },
    );
  }
  const parent = await table.snapshot(commit.parent, task);
  const undo = await table.changedFiles(commit, parent, task);
  await requireNoClash(ground, commit, version, undo);
  const staged = await table.stage(base, { kind: 'revert', commit, parent, undo }, task);
  await files.require(table, [staged.files.added], `revert ${noun} ${version}`);
  const isNewest = version === base.version;
  return {
    intent: { kind: 'revert', version },
    title: `Revert ${noun} ${version}`,
    lead: `Reverting ${noun} ${version} of ${table.name}`,
    staged:
      isNewest || undo.added.length === 0
        ? staged
        : { ...staged, risks: [STALE_ROWS, ...staged.risks] },
    ...(isNewest && { result: parent }),
  };
}

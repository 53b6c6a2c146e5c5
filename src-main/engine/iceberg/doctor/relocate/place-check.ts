import type { Check } from '../../../../contract/doctor';
import { note, type Risk } from '../../../../contract/plans';
import type { Problem } from '../../../model/doctor';
import { checkOf } from '../../../model/findings';
import { isInside } from '../../../storage/locations';
import { effect, OTHERS } from '../../invariants/invariant';
import type { TableState } from '../../state';
import { nextFileSteps, type PointerStore } from '../pointers';
import { advice } from '../problems';
import type { RepairOverlay } from '../repair-overlay';
import { Relocation } from './relocation';

const PLACE_CHECK = ['location', 'The table lies where its metadata says'] as const;

function whyNot(
  pointerStore: PointerStore,
  { loaded, metadata }: TableState,
  others: Problem[],
): string | null {
  if (others.some(({ essential }) => essential)) return 'Repair the table first, then relocate it.';
  if (pointerStore.kind === 'server')
    return 'A REST catalog moves its own pointer. Relocate the table by its folder, then register the new metadata file.';
  if ('delta-version' in metadata.properties)
    return 'Delta Lake derives this metadata, and writes it anew with its next commit.';
  if (!isInside(loaded.location, metadata.file))
    return "Its metadata lies outside the table's folder, where Lakewright does not write.";
  return null;
}

function risksOf({ kind }: PointerStore): Risk[] {
  const register =
    'Lakewright goes by the newest metadata file here, and tells no catalog. Register the new file in one before other engines write to the table.';
  return [
    note(
      'relocation-forks',
      'The original is neither read nor changed. If it still exists, the two are separate tables with one UUID. Files outside its folder stay shared.',
    ),
    ...(kind === 'unknown' ? [note('register-relocated', register)] : []),
  ];
}

/**
 * Reports a table that was moved or copied. Lakewright still reads it correctly, so this is only
 * advice. `others` are the problems found so far.
 */
export function checkPlace(
  overlay: RepairOverlay,
  pointerStore: PointerStore,
  state: TableState,
  others: Problem[],
): { problems: Problem[]; check: Check } {
  const { location, movedFrom } = state.loaded;
  const check = checkOf(...PLACE_CHECK, `Its metadata places it in ${movedFrom ?? location}.`, []);
  if (movedFrom === null) return { problems: [], check };
  const refusal = whyNot(pointerStore, state, others);
  const steps = async () => {
    const relocation = new Relocation(state, overlay.examineOptions.task);
    const json = await relocation.run();
    return [...relocation.steps, ...(await nextFileSteps(pointerStore, state, json))];
  };
  const summary = `Rewrite the paths in its metadata, manifests and delete files to lie in ${location}.`;
  const problem = advice({
    code: 'table-moved',
    title: 'The table has been moved or copied',
    location: state.metadata.file,
    evidence: [
      `It lies in ${location}, and its metadata places it in ${movedFrom}.`,
      'Lakewright reads it where it lies. Other engines follow the old paths.',
    ],
    affects: effect(OTHERS, 'Read and write at the old location, or fail if it is gone.'),
    fix:
      refusal === null ? { grade: 'lossless', summary, risks: risksOf(pointerStore), steps } : null,
    hint: refusal ?? 'Relocate it to make it a table of its own.',
  });
  return { problems: [problem], check: { ...check, outcome: 'failed' } };
}

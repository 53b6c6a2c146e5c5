import { unsafe } from '../../../contract/errors';
import { note, UPGRADE_RISK, warning } from '../../../contract/plans';
import { listed } from '../../../contract/text';
import type { EvolutionStep, TableDesign } from '../../model/evolution';
import { nearestNames } from '../../util/nearest-names';
import { FEATURES, NAMED_WRITER } from '../features';
import type { DeltaSnapshot } from '../snapshot';
import type { Outcome } from './outcome';
import {
  CHECKPOINT_PROTECTION,
  removalOf,
  REMOVALS,
  withoutProperties,
} from './removable-features';
import { protocolFor } from './upgrades';

/** Features that cannot work without another. */
const REQUIRED_BY: Partial<Record<string, string[]>> = {
  columnMapping: ['icebergCompatV1', 'icebergCompatV2'],
  domainMetadata: ['clustering', 'rowTracking'],
};

const BARRIER = note(
  'history-barrier',
  'As in Spark, three commits with a checkpoint each come first, so that no reader goes back to the commits that used the feature. Earlier versions still need it, and restoring one would bring it back.',
);

function spelt(written: string): string {
  const name = [...FEATURES.keys()].find((key) => key.toLowerCase() === written.toLowerCase());
  if (name) return name;
  throw unsafe(
    `Delta has no feature called ${written}.`,
    `The nearest that can be dropped are ${nearestNames(written, Object.keys(REMOVALS)).join(', ')}.`,
  );
}

/** Old readers must not replay the commits that used a reader feature. */
export const needsBarrier = (name: string) => FEATURES.get(name)?.reader === true;

export function withoutFeature(
  base: DeltaSnapshot,
  before: TableDesign,
  step: EvolutionStep & { op: 'drop-feature' },
): Outcome {
  const supports = (feature: string) => before.supported?.some((known) => known.name === feature);
  const written = spelt(step.feature);
  const name = [written, `${written}-preview`].find(supports);
  if (!name) return { design: before };
  const removal = removalOf(name);
  if (!removal) {
    throw unsafe(
      `Delta has no way to drop ${name}.`,
      'To be rid of it, export the rows and import them into a new table.',
    );
  }
  if (!base.definition.supports(name))
    throw unsafe(`An earlier edit turns ${name} on.`, 'Take that edit back instead.');
  const dependants = (REQUIRED_BY[name] ?? []).filter(supports);
  if (dependants.length > 0)
    throw unsafe(
      `${name} is needed by ${listed(dependants)}.`,
      `Keep it while the table has ${listed(dependants)}.`,
    );
  if (step.truncateHistory && name !== CHECKPOINT_PROTECTION) {
    throw unsafe(
      'TRUNCATE HISTORY deletes old commits from the log, which Lakewright never does.',
      'Leave it out: the feature is then dropped at once, and the history stays.',
    );
  }
  const { design: cleaned = before, notes = [], verify } = removal.prepare?.(before, base) ?? {};
  const design: TableDesign = {
    ...cleaned,
    properties: withoutProperties(cleaned.properties, [
      ...removal.switches,
      ...(removal.records ?? []),
    ]),
    supported: (cleaned.supported ?? []).filter((known) => known.name !== name),
    features: cleaned.features.filter((called) => called !== written && called !== name),
  };
  const sparkEdit = { ...step, feature: name, truncateHistory: name === CHECKPOINT_PROTECTION };
  const outcome = { design, notes, verify, sparkEdit };
  if (needsBarrier(name))
    return { ...outcome, needs: [CHECKPOINT_PROTECTION], notes: [...notes, BARRIER] };
  const isNamed = (side: TableDesign) =>
    protocolFor(base.definition, side).minWriterVersion >= NAMED_WRITER;
  if (isNamed(before) || !isNamed(design)) return outcome;
  const message = `No older writer version leaves ${name} out, so the protocol rises to writer version ${NAMED_WRITER}, which locks out writers that do not know table features.`;
  return { ...outcome, notes: [...notes, warning(`${UPGRADE_RISK}:writerFeatures`, message)] };
}

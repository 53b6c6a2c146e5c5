import { warning } from '../../../contract/plans';
import {
  FEATURES,
  lowestProtocol,
  mergeProtocols,
  NAMED_READER,
  NAMED_WRITER,
  namedProtocol,
  supportedFeatures,
} from '../features';
import type { Protocol } from '../log/actions';
import { PHYSICAL_NAME } from '../schema';
import { both, CANNOT_OPEN, spark, type Repair } from './invariant';
import type { TableChanges, TableInvariant, TableState } from './table-state';

const NEEDS_DOMAINS = ['rowTracking', 'clustering'];

/** How a protocol action contradicts itself, a sentence each. */
export function protocolFaults({
  minReaderVersion: reader,
  minWriterVersion: writer,
  readerFeatures,
  writerFeatures,
}: Protocol): string[] {
  const unlisted = readerFeatures?.filter((name) => !writerFeatures?.includes(name)) ?? [];
  const misplaced = readerFeatures?.filter((name) => {
    const feature = FEATURES.get(name);
    return feature && !feature.reader;
  });
  const forReaders = writerFeatures?.filter((name) => {
    const feature = FEATURES.get(name);
    return (
      feature?.reader &&
      !readerFeatures?.includes(name) &&
      (feature.legacy?.reader ?? NAMED_READER) > (reader < NAMED_READER ? reader : 0)
    );
  });
  return [
    Math.min(reader, writer) < 1 && 'Its versions must be 1 or more.',
    // Spark cannot open such a table without a list of writer features, nor delta-rs with one.
    writer > NAMED_WRITER && `It has writer version ${writer}, and the protocol ends at 7.`,
    reader === NAMED_READER &&
      writer < NAMED_WRITER &&
      `Reader version 3 needs writer version 7, and it has ${writer}.`,
    reader === NAMED_READER &&
      !readerFeatures &&
      'Reader version 3 needs a list of reader features.',
    writer === NAMED_WRITER &&
      !writerFeatures &&
      'Writer version 7 needs a list of writer features.',
    reader < NAMED_READER &&
      !!readerFeatures &&
      `It has a list of reader features at reader version ${reader}.`,
    writer < NAMED_WRITER &&
      !!writerFeatures &&
      `It has a list of writer features at writer version ${writer}.`,
    unlisted.length > 0 && `It lists ${unlisted.join(', ')} for readers, and not for writers.`,
    !!misplaced?.length && `It lists ${misplaced.join(', ')} for readers, which only writers need.`,
    !!forReaders?.length && `It lists ${forReaders.join(', ')} for writers, and not for readers.`,
  ].filter((fault) => fault !== false);
}

interface Need {
  feature: string;
  /** What calls for it, as the subject of a sentence. */
  by: string;
  /** Whether an engine fails or misreads the table without it. */
  isVital: boolean;
}

/** The features that the table calls for, and that its protocol lacks. */
function unmetNeeds({ definition, domains, contents }: TableState): Need[] {
  const { protocol, rawFields } = definition;
  // Spark compares a protocol with the metadata only where it lists features by name.
  const isNamed = protocol.minWriterVersion >= NAMED_WRITER;
  const supported = new Set([...supportedFeatures(protocol)].map((name) => FEATURES.get(name)));
  const isMapped = rawFields.every(({ metadata }) => PHYSICAL_NAME in metadata);
  const needs: (Need | false)[] = [...FEATURES].map(([feature, { usage }]) => {
    if (!usage || feature.endsWith('-preview') || !definition.calls(usage)) return false;
    if (feature === 'columnMapping')
      return isMapped && { feature, by: 'The mapped schema', isVital: true };
    if (usage.type) return { feature, by: `A column of type ${usage.type}`, isVital: true };
    return { feature, by: 'The metadata', isVital: isNamed && feature !== 'allowColumnDefaults' };
  });
  const vital = (feature: string, by: string): Need => ({ feature, by, isVital: true });
  needs.push(
    isNamed && definition.hasRequiredColumn && vital('invariants', 'A NOT NULL column'),
    contents.hasVectors && vital('deletionVectors', 'A file with a deletion vector'),
    contents.hasV2Checkpoint && vital('v2Checkpoint', 'A V2 checkpoint'),
    ...NEEDS_DOMAINS.map(
      (name) =>
        (definition.supports(name) || needs.some((need) => need && need.feature === name)) &&
        vital('domainMetadata', `The feature ${name}`),
    ),
    domains.size > 0 && {
      feature: 'domainMetadata',
      by: 'A domain in the log',
      isVital: false,
    },
  );
  return needs
    .filter((need) => need !== false)
    .filter(({ feature }) => !supported.has(FEATURES.get(feature)));
}

const vitalNeeds = (table: TableState) => unmetNeeds(table).filter(({ isVital }) => isVital);
const sentenceOf = ({ by, feature }: Need) =>
  `${by} calls for the feature ${feature}, which the protocol lacks.`;

function isKnown(protocol: Protocol, features: string[]): boolean {
  return features.every((name) => FEATURES.has(name)) && protocol.minWriterVersion <= NAMED_WRITER;
}

function validProtocol(table: TableState): Repair<TableChanges> | null {
  const { protocol } = table.definition;
  const listed = [...(protocol.readerFeatures ?? []), ...(protocol.writerFeatures ?? [])];
  const lacksList = protocol.minWriterVersion >= NAMED_WRITER && !protocol.writerFeatures;
  const called = lacksList ? unmetNeeds(table).map(({ feature }) => feature) : [];
  const features = [...new Set([...supportedFeatures(protocol), ...listed, ...called])].sort();
  if (!isKnown(protocol, features)) return null;
  const isLegacy = listed.length === 0 && protocol.minWriterVersion < NAMED_WRITER;
  return {
    grade: lacksList ? 'inferred' : 'lossless',
    summary: `Commit a valid protocol with ${features.length > 0 ? `the features ${features.join(', ')}` : 'no features'}.`,
    changes: { protocol: isLegacy ? lowestProtocol(features) : namedProtocol(features) },
  };
}

function withNeededFeatures(table: TableState): Repair<TableChanges> | null {
  const { protocol } = table.definition;
  // A protocol that comes to list its features must list all that the metadata calls for.
  const features = [...new Set(unmetNeeds(table).map(({ feature }) => feature))];
  if (!isKnown(protocol, [...supportedFeatures(protocol)])) return null;
  const merged = mergeProtocols(protocol, lowestProtocol(features));
  const message = `Engines that do not know ${features.join(', ')} will refuse the table.`;
  return {
    grade: 'lossless',
    summary: `Commit a protocol that adds ${features.join(', ')}.`,
    risks: [warning('feature-added', message)],
    changes: { protocol: merged },
  };
}

export const PROTOCOL_INVARIANTS: TableInvariant[] = [
  {
    code: 'protocol-invalid',
    action: 'protocol',
    title: 'The protocol contradicts itself',
    source: '§Table Features; Spark Protocol; kernel actions::Protocol',
    affects: [both(CANNOT_OPEN)],
    hint: 'It names a version or a feature that Lakewright does not know. Salvage a version from before it into a new table.',
    breaches: ({ definition }) => protocolFaults(definition.protocol),
    repair: validProtocol,
  },
  {
    code: 'feature-missing',
    action: 'protocol',
    title: 'The protocol lacks a feature that the table uses',
    source:
      '§Active Features; Spark DeltaLog.assertTableFeaturesMatchMetadata; kernel table_configuration',
    affects: [both('May refuse the table, or read it as if the feature were off.')],
    breaches: (table) => vitalNeeds(table).map(sentenceOf),
    repair: withNeededFeatures,
  },
  {
    code: 'feature-missing',
    action: 'protocol',
    title: 'A setting has no feature in the protocol',
    source: '§Writer Version Requirements',
    affects: [spark('Works, but the protocol lets other writers ignore the setting.')],
    isAdvice: true,
    breaches: (table) => (vitalNeeds(table).length > 0 ? [] : unmetNeeds(table).map(sentenceOf)),
    repair: withNeededFeatures,
  },
];

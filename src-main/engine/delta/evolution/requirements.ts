import type { Requirement } from '../../model/engine-support';
import type { TableDesign } from '../../model/evolution';
import type { DeltaDefinition } from '../definition';
import { NAMED_READER, NAMED_WRITER, readerFeatures, supportedFeatures } from '../features';
import { protocolFor, upgradeTo } from './upgrades';

/** Every writer has had these since protocol version 2. */
const UNIVERSAL = ['appendOnly', 'invariants'];

export function requirementsOf(definition: DeltaDefinition, design: TableDesign): Requirement[] {
  const protocol = protocolFor(definition, design);
  const isNamed = protocol.minWriterVersion >= NAMED_WRITER;
  // An engine accepts a numbered protocol as a whole, so only the features in use matter. A
  // protocol that lists its features is refused for any name that the engine does not know.
  const needed = [...supportedFeatures(protocol)].filter(
    (name) =>
      !UNIVERSAL.includes(name) &&
      (isNamed ||
        definition.uses(name) ||
        design.features.includes(name) ||
        readerFeatures(protocol).includes(name)),
  );
  const listing: Requirement = {
    feature: 'tableFeatures',
    title: 'a protocol that lists table features',
    affects: protocol.minReaderVersion >= NAMED_READER ? 'readers and writers' : 'writers',
  };
  return [...needed.map(upgradeTo), ...(isNamed ? [listing] : [])];
}

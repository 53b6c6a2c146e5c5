import { LakewrightError } from '../../../contract/errors';
import type { PlanItem } from '../../../contract/plans';
import { identityRule, type Declaration } from '../../model/declaration';
import type { Evolution } from '../../model/evolution';
import { allPaths, lastOf, namesOf } from '../../model/field-paths';
import { allFields, typeName, type Field } from '../../model/schema';
import type { DeltaDefinition } from '../definition';
import {
  describeProtocol,
  FEATURES,
  mergeProtocols,
  NAMED_READER,
  NAMED_WRITER,
  readerFeatures,
  supportedFeatures,
} from '../features';
import type { Protocol } from '../log/actions';
import { constraintName, constraintsOf, mapsColumns } from '../property-names';
import { BOOKKEEPING } from '../write/settled-metadata';
import { writeConstraintsOf } from '../write/write-constraints';
import { CHANGE_FEED } from './properties';
import { raisedProtocol, upgradeTo } from './upgrades';

/** A Delta table's definition in the terms that a review compares. */

const BOTH = 'readers and writers';
const NOT_STORED = /^delta\.(feature\.|min(Reader|Writer)Version$)/i;

function settingsAmong(properties: Record<string, string>): Record<string, string> {
  const isSetting = (key: string) =>
    constraintName(key) === undefined && !BOOKKEEPING.has(key) && !NOT_STORED.test(key);
  return Object.fromEntries(Object.entries(properties).filter(([key]) => isSetting(key)));
}

function protocolOf(
  protocol: Protocol,
  properties: Record<string, string>,
): Declaration['protocol'] {
  const features = [...supportedFeatures(protocol)].map((name) => {
    const { title, affects } = upgradeTo(name);
    return { title, affects: readerFeatures(protocol).includes(name) ? BOTH : affects };
  });
  // An engine can accept the protocol, and still not find a column under its physical name.
  if (mapsColumns(properties)) features.push({ title: 'physical column names', affects: BOTH });
  return { label: describeProtocol(protocol), features };
}

/** The part of a declaration that the schema JSON holds: the columns and their rules. */
export function columnDeclaration(definition: DeltaDefinition): Declaration {
  const { schema } = definition;
  const rules = <T>(byField: Map<Field, T>, describe: (rule: T) => string) =>
    allPaths(schema).flatMap((path) => {
      const rule = byField.get(lastOf(path));
      return rule === undefined ? [] : [{ column: namesOf(path), value: describe(rule) }];
    });
  try {
    const { lengths, defaults, generated, identities, conditions } = writeConstraintsOf(definition);
    return {
      schema,
      length: rules(lengths, ({ length, isPadded }) => `${isPadded ? '' : 'var'}char(${length})`),
      default: rules(defaults, String),
      generated: rules(generated, String),
      identity: rules(identities, ({ allowsExplicit, step }) => identityRule(allowsExplicit, step)),
      identifier: [],
      constraints: Object.fromEntries(
        conditions.map(({ title, sql }) => [title.replace(/^the (constraint )?/, ''), sql]),
      ),
    };
  } catch (error) {
    if (!(error instanceof LakewrightError)) throw error;
    return { schema, unread: [`Rules for new rows: ${error.message}`] };
  }
}

export function declarationOf(definition: DeltaDefinition): Declaration {
  const { configuration } = definition.metadata;
  return {
    constraints: Object.fromEntries(constraintsOf(configuration)),
    ...columnDeclaration(definition),
    partitioning: definition.partitionFields.map(({ name }) => ({
      column: [name],
      transform: 'identity',
    })),
    properties: settingsAmong(configuration),
    protocol: protocolOf(definition.protocol, configuration),
  };
}

function featuresFor(stated: Declaration): string[] {
  const entries = Object.entries(stated.properties ?? {}).map((entry) => entry.join('='));
  const types = new Set(allFields(stated.schema).map(({ type }) => typeName(type)));
  const byRules: Partial<Record<string, unknown[]>> = {
    checkConstraints: Object.keys(stated.constraints ?? {}),
    generatedColumns: stated.generated,
    identityColumns: stated.identity,
    allowColumnDefaults: stated.default,
  };
  const called = [...FEATURES].filter(
    ([name, { usage }]) =>
      !name.endsWith('-preview') &&
      (entries.some((entry) => usage?.property?.test(entry)) ||
        types.has(usage?.type ?? '') ||
        byRules[name]?.length),
  );
  const named = entries.flatMap((entry) => /^delta\.feature\.(.+?)=/i.exec(entry)?.[1] ?? []);
  return [...called.map(([name]) => name), ...named];
}

export function following(definition: DeltaDefinition, stated: Declaration): Declaration {
  const { properties = {} } = stated;
  // Protocol versions with table features imply no features by themselves.
  const version = (side: string, named: number) => {
    const number = Number(properties[`delta.min${side}Version`]);
    return number < named ? number : 1;
  };
  const protocol = mergeProtocols(raisedProtocol(definition, featuresFor(stated)), {
    minReaderVersion: version('Reader', NAMED_READER),
    minWriterVersion: version('Writer', NAMED_WRITER),
  });
  const configuration = { ...definition.metadata.configuration, ...properties };
  return {
    ...stated,
    constraints: stated.constraints && {
      ...stated.constraints,
      ...Object.fromEntries(constraintsOf(properties)),
    },
    properties: stated.properties && settingsAmong(configuration),
    protocol: protocolOf(protocol, configuration),
  };
}

export function breakage({ key, before, after }: PlanItem): ReturnType<Evolution['breakage']> {
  const [was, is] = [before, after].map((value) => value?.toLowerCase() === 'true');
  if (key === 'delta.appendOnly' && is && !was)
    return { side: 'writers', reason: 'Deletes, updates and overwrites fail.' };
  return key === CHANGE_FEED && was && !is
    ? { side: 'readers', reason: 'Readers of the change data feed fail.' }
    : undefined;
}

import { messageOf } from '../../../contract/errors';
import { warning } from '../../../contract/plans';
import { isJsonObject, parseJson, stringifyJson, type Json } from '../../codecs/json';
import type { Problem, Fix } from '../../model/doctor';
import { allFields, childrenOf, type Schema } from '../../model/schema';
import { DeltaDefinition } from '../definition';
import {
  FEATURES,
  NAMED_READER,
  NAMED_WRITER,
  namedProtocol,
  supportedFeatures,
} from '../features';
import type { Metadata, Protocol } from '../log/actions';
import type { LogState } from '../log/state';
import { guessedProtocol } from './first-commit';
import { span, type LogSurvey } from './survey';

/** A fix that commits a new protocol or new metadata. */
export interface Redefinition extends Fix {
  protocol?: Protocol;
  metadata?: Metadata;
}

/** The file that holds the action in force. */
function sourceOf(
  survey: LogSurvey,
  kind: 'protocol' | 'metadata',
): Pick<Problem, 'location' | 'versions' | 'severity'> {
  const { base, latest, log } = survey;
  const [version] =
    [...(survey.tail(base, latest) ?? [])].findLast(([, actions]) => actions[kind]) ?? [];
  const location =
    version === undefined ? (base?.locations[0] ?? log.folder) : log.commitPath(version);
  return {
    severity: 'damage',
    location,
    versions: span(version ?? base?.version ?? 0, latest),
  };
}

function protocolFaults({
  minReaderVersion: reader,
  minWriterVersion: writer,
  readerFeatures,
  writerFeatures,
}: Protocol): string[] {
  const unlisted = readerFeatures?.filter((name) => !writerFeatures?.includes(name)) ?? [];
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
      !!readerFeatures?.length &&
      `It lists reader features at reader version ${reader}.`,
    writer < NAMED_WRITER &&
      !!writerFeatures?.length &&
      `It lists writer features at writer version ${writer}.`,
    unlisted.length > 0 && `It lists ${unlisted.join(', ')} for readers, and not for writers.`,
    !!forReaders?.length && `It lists ${forReaders.join(', ')} for writers, and not for readers.`,
  ].filter((fault) => fault !== false);
}

function protocolProblem(survey: LogSurvey, definition: DeltaDefinition): Problem[] {
  const { protocol } = definition;
  const evidence = protocolFaults(protocol);
  if (evidence.length === 0) return [];
  const listed = [...(protocol.readerFeatures ?? []), ...(protocol.writerFeatures ?? [])];
  const lacksList = protocol.minWriterVersion >= NAMED_WRITER && !protocol.writerFeatures;
  const called = lacksList ? supportedFeatures(guessedProtocol(survey, definition.metadata)) : [];
  const features = [...new Set([...supportedFeatures(protocol), ...listed, ...called])].sort();
  const fix: Redefinition = {
    grade: lacksList ? 'inferred' : 'lossless',
    summary: `Commit a valid protocol with ${features.length > 0 ? `the features ${features.join(', ')}` : 'no features'}.`,
    protocol: namedProtocol(features),
  };
  const isKnown =
    features.every((name) => FEATURES.has(name)) && protocol.minWriterVersion <= NAMED_WRITER;
  return [
    {
      ...sourceOf(survey, 'protocol'),
      code: 'protocol-invalid',
      title: 'The protocol contradicts itself',
      evidence,
      fix: isKnown ? fix : null,
    },
  ];
}

/** Later siblings that repeat a name, ignoring case, get a number. */
export function distinctNames(names: string[]): string[] {
  const taken = new Set(names.map((name) => name.toLowerCase()));
  const seen = new Set<string>();
  return names.map((name) => {
    let distinct = name;
    if (seen.has(name.toLowerCase()))
      for (let n = 2; taken.has(distinct.toLowerCase()); n++) distinct = `${name}_${n}`;
    for (const set of [taken, seen]) set.add(distinct.toLowerCase());
    return distinct;
  });
}

function clashes(schema: Schema): { name: string; renamed: string; first: string }[] {
  return [schema, ...allFields(schema).map(({ type }) => childrenOf(type))].flatMap((siblings) => {
    const names = siblings.map(({ name }) => name);
    const distinct = distinctNames(names);
    return names.flatMap((name, index) => {
      if (distinct[index] === name) return [];
      const first = names.find((other) => other.toLowerCase() === name.toLowerCase()) ?? name;
      return [{ name, first, renamed: distinct[index] ?? name }];
    });
  });
}

function withDistinctNames(json: Json | undefined): Json | undefined {
  if (!isJsonObject(json)) return json;
  const fields = Array.isArray(json.fields) ? json.fields.filter(isJsonObject) : undefined;
  const names = distinctNames(fields?.map(({ name }) => name as string) ?? []);
  const inner = ['elementType', 'keyType', 'valueType'].map(
    (key) => [key, withDistinctNames(json[key])] as const,
  );
  return {
    ...json,
    ...Object.fromEntries(inner),
    fields: fields?.map((field, index) => ({
      ...field,
      name: names[index],
      type: withDistinctNames(field.type),
    })),
  };
}

function clashProblem(
  survey: LogSurvey,
  { schema, metadata, mappingMode }: DeltaDefinition,
): Problem[] {
  const found = clashes(schema);
  if (found.length === 0) return [];
  const renames = found.map(({ name, renamed }) => `${name} to ${renamed}`).join(', ');
  const newNames = distinctNames(schema.map(({ name }) => name));
  const fix: Redefinition = {
    grade: 'inferred',
    summary: `Rename ${renames}. No data file changes.`,
    risks: [
      warning(
        'column-renamed',
        `Queries, constraints and writers must use the new names: ${renames}.`,
      ),
    ],
    metadata: {
      ...metadata,
      schemaString: stringifyJson(withDistinctNames(parseJson(metadata.schemaString ?? ''))),
      partitionColumns: metadata.partitionColumns.map(
        (column) => newNames[schema.findIndex(({ name }) => name === column)] ?? column,
      ),
    },
  };
  const isMapped = mappingMode !== 'none';
  return [
    {
      ...sourceOf(survey, 'metadata'),
      code: 'columns-clash',
      title: 'Columns have the same name but for case',
      evidence: found.map(
        ({ name, first }) => `Spark and delta-rs cannot tell ${name} from ${first}.`,
      ),
      fix: isMapped ? fix : null,
      ...(!isMapped && {
        hint: `The data files hold the same names, so they must be rewritten. Salvage does, and renames ${renames}.`,
      }),
    },
  ];
}

/** What is wrong with the protocol and the metadata in force. */
export function definitionProblems(survey: LogSurvey, { protocol, metadata }: LogState): Problem[] {
  try {
    if (!protocol || !metadata)
      throw new Error(`the log has no ${protocol ? 'metaData' : 'protocol'} action`);
    const definition = new DeltaDefinition(protocol, metadata);
    return [...protocolProblem(survey, definition), ...clashProblem(survey, definition)];
  } catch (error) {
    if (!(error instanceof SyntaxError) && (error as Error).constructor !== Error) throw error;
    return [
      {
        ...sourceOf(survey, 'metadata'),
        code: 'metadata-invalid',
        title: "The table's metadata is invalid",
        evidence: [`It cannot be used: ${messageOf(error)}.`],
        fix: null,
        essential: true,
        hint: 'Salvage a version from before it into a new table.',
      },
    ];
  }
}

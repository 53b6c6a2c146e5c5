import { tryOr } from '../../../contract/errors';
import { jsonText } from '../../codecs/json';
import { typeName, type Field } from '../../model/schema';
import type { DeltaDefinition } from '../definition';
import type { Add } from '../log/actions';
import { folderValues, NULL_FOLDER, partitionValue } from '../partition-values';
import type { Repair } from './invariant';

interface Entry {
  definition: DeltaDefinition;
  add: Add;
}

function isValue(add: Add, field: Field, text: string | null): boolean {
  if (text === NULL_FOLDER) return field.type.kind === 'string' || field.type.kind === 'binary';
  const action = { path: add.path, partitionValues: { [field.identity]: text } };
  return tryOr(() => partitionValue(action, field), undefined, 'broken-table') !== undefined;
}

interface PartitionFault {
  breach: string;
  key: string;
  /** Undefined if nothing tells the right value. */
  value?: string | null;
  isGuess?: boolean;
}

function partitionFault(add: Add, field: Field): PartitionFault[] {
  const { identity: key, name } = field;
  const values = add.partitionValues ?? {};
  const spelt = Object.hasOwn(values, key)
    ? key
    : Object.keys(values).find((other) =>
        [key, name].some((own) => own.toLowerCase() === other.toLowerCase()),
      );
  const given = spelt === undefined ? null : (values[spelt] ?? null);
  const text = given === null ? null : jsonText(given);
  if (spelt !== undefined && isValue(add, field, text))
    return spelt === key
      ? []
      : [{ key, value: text, breach: `gives ${name} under the key ${spelt}` }];
  const folder = new Map(folderValues(add)).get(key);
  if (spelt === undefined && (folder ?? NULL_FOLDER) === NULL_FOLDER) return [];
  const breach =
    spelt === undefined
      ? `has no value for ${name}`
      : `has "${text ?? ''}" for ${name}, which is no ${typeName(field.type)}`;
  if (text === NULL_FOLDER || folder === NULL_FOLDER)
    return [{ key, breach, value: null, isGuess: text !== NULL_FOLDER }];
  const isTold = folder !== undefined && isValue(add, field, folder);
  return [{ key, breach, value: isTold ? folder : undefined, isGuess: true }];
}

function strayKeys({ definition, add }: Entry): string[] {
  const { partitionFields } = definition;
  return Object.keys(add.partitionValues ?? {}).filter(
    (key) => !partitionFields.some(({ identity }) => identity === key),
  );
}

const partitionFaults = ({ definition, add }: Entry) =>
  definition.partitionFields.flatMap((field) => partitionFault(add, field));

export function withRightPartition(entry: Entry): Repair<Partial<Add>> | null {
  const faults = partitionFaults(entry);
  const stray = strayKeys(entry);
  const { partitionFields, schema } = entry.definition;
  // The data file may lack a column whose value is in the log.
  if (schema.some(({ identity }) => stray.includes(identity))) return null;
  const kept = Object.entries(entry.add.partitionValues ?? {}).filter(
    ([key]) => !stray.includes(key),
  );
  const partitionValues = Object.fromEntries([
    ...kept,
    ...faults.map(({ key, value }) => [key, value ?? null] as const),
  ]);
  const isWhole = partitionFields.every(({ identity }) => identity in partitionValues);
  if (!isWhole || faults.some(({ value }) => value === undefined)) return null;
  return faults.some(({ isGuess }) => isGuess)
    ? {
        grade: 'inferred',
        summary: "Take the values from the files' folders.",
        changes: { partitionValues },
      }
    : {
        grade: 'lossless',
        summary: 'Record the values as the protocol spells them.',
        changes: { partitionValues },
      };
}

export function partitionBreaches(entry: Entry): string[] {
  const faults = partitionFaults(entry).map(({ breach }) => breach);
  const stray = strayKeys(entry).map(
    (key) => `has a value for ${key}, which is no partition column`,
  );
  return (faults.length > 0 ? faults : stray).map((breach) => `${entry.add.path} ${breach}.`);
}

/** The columns, of text and bytes or of the other types, whose null is spelled as an empty string. */
function emptyValues({ definition, add }: Entry, ofText: boolean): Field[] {
  return definition.partitionFields.filter(
    ({ identity, type }) =>
      add.partitionValues?.[identity] === '' && ['string', 'binary'].includes(type.kind) === ofText,
  );
}

export function emptyValueBreaches(entry: Entry, types: 'text' | 'others'): string[] {
  return emptyValues(entry, types === 'text').map(
    ({ name }) => `${entry.add.path} has "" for ${name}.`,
  );
}

export function withNullsSpelled(entry: Entry): Repair<Partial<Add>> {
  const nulls = Object.fromEntries(
    emptyValues(entry, false).map(({ identity }) => [identity, null]),
  );
  return {
    grade: 'lossless',
    summary: 'Record the values as null, which they mean.',
    changes: { partitionValues: { ...entry.add.partitionValues, ...nulls } },
  };
}

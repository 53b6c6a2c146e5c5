import { jsonInteger, jsonNumber, member, parseJson, stringifyJson } from '../../codecs/json';
import type { DeltaDefinition } from '../definition';
import type { Add } from '../log/actions';
import { IDENTITY_MARK } from '../property-names';
import { rawFields, type RawField } from '../schema';
import { parseStatistics } from '../statistics';
import { spark } from './invariant';
import type { LogContents, TableInvariant, TableState } from './table-state';

/** Null unless the column is always generated. Explicit values may lie beyond the mark. */
function sequenceOf({ metadata }: RawField): { start: bigint; step: bigint } | null {
  const start = jsonInteger(metadata['delta.identity.start']);
  const step = jsonInteger(metadata['delta.identity.step']);
  const isAlways = metadata['delta.identity.allowExplicitInsert'] === false;
  return isAlways && start !== undefined && step ? { start, step } : null;
}

/** Notes how many steps from its start each identity column has gone, by a file's statistics. */
export function identityNoter(definition: DeltaDefinition, contents: LogContents) {
  const columns = definition.rawFields.flatMap((field) => {
    const sequence = sequenceOf(field);
    const key = definition.schema.find(({ name }) => name === field.name)?.identity;
    return sequence && key !== undefined ? { ...sequence, name: field.name, key } : [];
  });
  return (add: Add): void => {
    for (const { name, key, start, step } of columns) {
      const bounds = member(parseStatistics(add), step > 0n ? 'maxValues' : 'minValues');
      const value = jsonInteger(member(bounds, key));
      if (value === undefined || (value - start) * step < 0n) continue;
      const steps = (value - start) / step;
      const reached = (contents.identitySteps ??= new Map<string, bigint>());
      if (steps > (reached.get(name) ?? -1n)) reached.set(name, steps);
    }
  };
}

/** The last value of the column's sequence that the files reach, if its mark is short of that. */
function dueMark({ contents }: TableState, field: RawField): bigint | undefined {
  const [sequence, steps] = [sequenceOf(field), contents.identitySteps?.get(field.name)];
  if (!sequence || steps === undefined) return undefined;
  const due = sequence.start + steps * sequence.step;
  const mark = jsonInteger(field.metadata[IDENTITY_MARK]);
  return mark === undefined || (due - mark) * sequence.step > 0n ? due : undefined;
}

export const IDENTITY_MARKS: TableInvariant = {
  code: 'metadata-invalid',
  action: 'metadata',
  title: "An identity column's high-water mark is short of its values",
  source: '§Identity Columns; Spark IdentityColumn',
  affects: [spark('Gives new rows the values of old ones.')],
  breaches: (table) =>
    table.definition.rawFields.map((field) => {
      const due = dueMark(table, field);
      return due !== undefined && `The files reach ${due} in ${field.name}.`;
    }),
  repair(table) {
    const { metadata } = table.definition;
    const schema = parseJson(metadata.schemaString ?? '');
    for (const field of rawFields(schema)) {
      const due = dueMark(table, field);
      if (due !== undefined) field.metadata[IDENTITY_MARK] = jsonNumber(due);
    }
    return {
      grade: 'lossless',
      summary: 'Move the mark to the last value in the files.',
      changes: { metadata: { ...metadata, schemaString: stringifyJson(schema) } },
    };
  },
};

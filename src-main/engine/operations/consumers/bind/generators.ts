import { plural } from '../../../../contract/text';
import { INT, LONG, STRING } from '../../../expression/tree';
import { childrenOf, namedField } from '../../../model/schema';
import type { TracedField } from '../origins';
import type { Call, Name, Span } from '../tree';
import {
  RESHAPED,
  sourcesOf,
  type Binding,
  type Column,
  type Columns,
  type Value,
} from './binding';
import { labelFor } from './expressions';
import { DOUBTED, inner, isOpaque } from './types';

const GENERATOR = /^((pos)?explode|inline|variant_explode)(_outer)?$|^(json_tuple|stack)$/;

export function isGenerator({ name }: Call): boolean {
  return GENERATOR.test(name);
}

/** Null if Spark rejects the operand, and undefined if we cannot tell. */
function generatedFields(name: string, operands: Value[]): TracedField[] | null | undefined {
  const type = operands[0]?.type;
  if (name === 'range') return [namedField('id', LONG)];
  if (name === 'json_tuple')
    return operands.slice(1).map((_, index) => namedField(`c${index}`, STRING));
  if (!type || isOpaque(type)) return undefined;
  if (name.startsWith('inline')) {
    const element = inner(type);
    return element.kind === 'struct'
      ? element.fields
      : type.kind === 'list' && isOpaque(element)
        ? undefined
        : null;
  }
  if (!/^(pos)?explode/.test(name)) return undefined;
  if (type.kind !== 'list' && type.kind !== 'map') return null;
  const fields = childrenOf(type).map((child) =>
    type.kind === 'list' ? { ...child, name: 'col' } : child,
  );
  return name.startsWith('pos') ? [namedField('pos', INT), ...fields] : fields;
}

/** Gives a relation's columns the names in a list, which must have one for each. */
export function renamed(binding: Binding, input: Columns, names: Name[], at: Span): Columns {
  if (names.length === 0) return input;
  const shown = input.columns.filter(({ hidden }) => !hidden);
  const cause = binding.cause(at, shown, RESHAPED);
  const fits = input.open.length === 0 && shown.length === names.length;
  if (!fits && input.open.length === 0) {
    const message = `${plural(names.length, 'name')} cannot name ${plural(shown.length, 'column')}.`;
    binding.fail(at, message, cause, 'List the columns that are named, in place of *.');
  }
  const columns = names.map((name, index): Column => {
    const column = fits ? shown[index] : undefined;
    const id = binding.catalog.id('named', name.start);
    const unknown = { type: DOUBTED, sources: [], id, qualifier: [], at: name };
    return { ...(column ?? unknown), name: name.text, isUnnamed: false };
  });
  return { columns, open: [] };
}

/** The columns of a function that gives rows. Where we cannot tell, `names` say how many. */
export function generate(binding: Binding, call: Call, operands: Value[], names: Name[]): Columns {
  const known = generatedFields(call.name, operands);
  const rejects = known === null ? operands.map(({ type }) => type) : undefined;
  const row = known ? ({ kind: 'struct', fields: known } as const) : undefined;
  const type = binding.typed(call, labelFor(call), operands, { type: row, rejects });
  const isNamed = isGenerator(call) && names.length > 0;
  const fields: TracedField[] | undefined =
    known ?? (isNamed ? names.map(({ text }) => namedField(text, type)) : undefined);
  if (!fields && type !== DOUBTED)
    binding.doubt(call, `Lakewright cannot tell which columns ${call.name} gives here.`);
  const columns = (fields ?? []).map((field) => ({
    name: field.name,
    type: field.type,
    sources: field.sources ?? sourcesOf(operands),
    id: binding.catalog.id('generated', call.start, field.identity),
    qualifier: [],
    at: call,
  }));
  return { columns, open: fields ? [] : [[]] };
}

import { tryOr } from '../../../contract/errors';
import { jsonText } from '../../codecs/json';
import { parseExpression, referencedColumns } from '../../expression';
import { tokenize } from '../../expression/syntax/tokens';
import type { TableDesign } from '../../model/evolution';
import { idsOf, overlaps } from '../../model/field-paths';
import type { FieldPath, Schema } from '../../model/schema';
import type { DeltaDefinition } from '../definition';
import type { DeltaSnapshot } from '../snapshot';
import { invariantSql } from '../write/write-constraints';

export interface Dependant {
  label: string;
  /** An expression names its columns, so it also rules out a rename and a new type. */
  kind: 'expression' | 'partitioning' | 'clustering';
  ids: string[];
}

/** Where an expression is beyond our parser, every column that it seems to name counts. */
function columnsIn(expression: string, schema: Schema): string[][] {
  const named = (isNamed: (name: string) => boolean) =>
    schema.filter(({ name }) => isNamed(name.toLowerCase())).map((f) => [f.identity]);
  const parsed = () => referencedColumns(parseExpression(expression, schema)).map(idsOf);
  const byWords = () => {
    const words = new Set(tokenize(expression).map(({ text }) => text.toLowerCase()));
    return named((name) => words.has(name));
  };
  return (
    tryOr(parsed, null, 'invalid-expression') ??
    tryOr(byWords, null, 'invalid-expression') ??
    named((name) => expression.toLowerCase().includes(name))
  );
}

/** Expressions kept on columns, as long as the draft keeps the column. */
function columnExpressions({ rawFields }: DeltaDefinition, schema: Schema): [string, string][] {
  const live = schema.map(({ identity }) => `/${JSON.stringify(identity)}`);
  return rawFields.flatMap(({ path, name, metadata }): [string, string][] => {
    const { 'delta.generationExpression': generated, 'delta.invariants': invariant } = metadata;
    if (!(generated ?? invariant) || !live.some((top) => path.startsWith(top))) return [];
    if (typeof generated === 'string') return [[`the generated column ${name}`, generated]];
    const json = jsonText(invariant ?? '');
    return [[`the invariant on ${name}`, jsonText(invariantSql(json) ?? json)]];
  });
}

export class Dependants {
  readonly #byDesign = new WeakMap<TableDesign, Dependant[]>();

  constructor(private readonly base: DeltaSnapshot) {}

  of(design: TableDesign, path: FieldPath): Dependant[] {
    const all = this.#byDesign.get(design) ?? this.#find(design);
    this.#byDesign.set(design, all);
    return all.filter(({ ids }) => overlaps(ids, idsOf(path)));
  }

  #find({ schema, constraints, partitioning, clustering }: TableDesign): Dependant[] {
    const { definition } = this.base;
    const expressions = [
      ...Object.entries(constraints ?? {}).map(([name, text]) => [`the constraint ${name}`, text]),
      ...columnExpressions(definition, schema),
    ];
    return [
      ...partitioning.map(({ source: ids }): Dependant => ({
        label: 'the partitioning',
        kind: 'partitioning',
        ids,
      })),
      ...(clustering ?? []).map((ids): Dependant => ({
        label: 'the clustering',
        kind: 'clustering',
        ids,
      })),
      ...expressions.flatMap(([label = '', text = '']) =>
        columnsIn(text, schema).map((ids): Dependant => ({ label, kind: 'expression', ids })),
      ),
    ];
  }
}

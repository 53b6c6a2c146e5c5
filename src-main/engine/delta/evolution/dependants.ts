import { hasCode } from '../../../contract/errors';
import { jsonText, member, parseJson } from '../../codecs/json';
import { parseExpression, referencedColumns } from '../../expression';
import { tokenize } from '../../expression/syntax/tokens';
import type { TableDesign } from '../../model/evolution';
import { idsOf, overlaps } from '../../model/field-paths';
import type { FieldPath, Schema } from '../../model/schema';
import type { DeltaDefinition } from '../definition';
import { CLUSTERING_DOMAIN, clusteringPaths } from '../domains';
import type { DeltaSnapshot } from '../snapshot';

export interface Dependant {
  label: string;
  /** An expression names its columns, so it also rules out a rename and a new type. */
  kind: 'expression' | 'partitioning' | 'clustering';
  ids: string[];
}

/** Where an expression is beyond our parser, every column that it seems to name counts. */
function columnsIn(expression: string, schema: Schema): string[][] {
  const attempts = [
    () => referencedColumns(parseExpression(expression, schema)).map(idsOf),
    () => {
      const words = new Set(tokenize(expression).map(({ text }) => text.toLowerCase()));
      return schema.filter(({ name }) => words.has(name.toLowerCase())).map((f) => [f.identity]);
    },
  ];
  for (const attempt of attempts) {
    try {
      return attempt();
    } catch (error) {
      if (!hasCode(error, 'invalid-expression')) throw error;
    }
  }
  const text = expression.toLowerCase();
  return schema.filter(({ name }) => text.includes(name.toLowerCase())).map((f) => [f.identity]);
}

function invariantOf(json: string): string {
  try {
    return jsonText(member(member(parseJson(json), 'expression'), 'expression') ?? json);
  } catch {
    return json;
  }
}

/** Expressions kept on columns, as long as the draft keeps the column. */
function columnExpressions({ rawFields }: DeltaDefinition, schema: Schema): [string, string][] {
  const live = schema.map(({ identity }) => `/${JSON.stringify(identity)}`);
  return rawFields.flatMap(({ path, name, metadata }): [string, string][] => {
    const { 'delta.generationExpression': generated, 'delta.invariants': invariant } = metadata;
    if (!(generated ?? invariant) || !live.some((top) => path.startsWith(top))) return [];
    return typeof generated === 'string'
      ? [[`the generated column ${name}`, generated]]
      : [[`the invariant on ${name}`, invariantOf(jsonText(invariant ?? ''))]];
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

  #find({ schema, constraints, partitioning }: TableDesign): Dependant[] {
    const { definition, state } = this.base;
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
      ...clusteringPaths(state.domains.get(CLUSTERING_DOMAIN)).map((ids): Dependant => ({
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

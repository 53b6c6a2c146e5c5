import type { Difference } from '../../../contract/schema';
import type { FormatName } from '../../../contract/tables';
import type { EngineFacts } from '../../model/engine-facts';
import type { Side } from '../../model/engine-support';
import { matchesPattern } from '../lake/scope';

/** Whom each level protects. The words mean what they do in a schema registry. */
export const COMPATIBILITY = {
  backward: ['writers'],
  forward: ['readers'],
  full: ['readers', 'writers'],
  none: [],
} satisfies Record<string, Side[]>;
export type Compatibility = keyof typeof COMPATIBILITY;

export const OTHER_DIFFERENCE = 'definition-changed';
export const DIFFERENCE_RULES: Partial<Record<Difference['kind'], string>> = {
  added: 'required-column-added',
  dropped: 'column-dropped',
  renamed: 'column-renamed',
  retyped: 'type-changed',
  length: 'type-changed',
  nullability: 'nullability-changed',
  default: 'default-changed',
  identifier: 'identifier-changed',
  constraint: 'constraint-changed',
  property: 'property-changed',
  protocol: 'protocol-upgrade',
};
export const ENGINE_RULES = {
  lacking: 'engine-locked-out',
  partial: 'engine-partly-locked-out',
  unknown: 'engine-support-unknown',
};

/** The rules that a waiver may name. */
export const WAIVABLE = [
  ...new Set(Object.values(DIFFERENCE_RULES)),
  OTHER_DIFFERENCE,
  ...Object.values(ENGINE_RULES),
  'broken-query',
  'changed-query',
];

export interface EngineUse {
  /** As the policy names it. */
  engine: string;
  facts: EngineFacts;
  version: string | null;
  side: Side;
}

export interface TableRule {
  pattern: string;
  line: number;
  compatibility?: Compatibility;
  engines: EngineUse[];
}

export const SCOPES = ['table', 'column', 'engine', 'feature', 'query', 'migration'] as const;
type ScopeKey = (typeof SCOPES)[number];
/** What a finding is about. Each thing may go by several names. */
export type Scope = Partial<Record<ScopeKey, string[]>>;

/** Each pattern that it has narrows it. */
export interface Waiver extends Partial<Record<ScopeKey, string>> {
  rule: string;
  reason: string;
}

export interface Policy {
  path: string;
  compatibility: Compatibility;
  tables: TableRule[];
  waivers: Waiver[];
}

/** Names in SQL ignore case. */
export const matchesAny = (pattern: string, names: string[] = []) =>
  names.some((name) => matchesPattern(pattern.toLowerCase(), name.toLowerCase()));

/** Engines add up over the patterns that match. The last compatibility that is set wins. */
export function rulesFor(policy: Policy, names: string[], format: FormatName) {
  const rules = policy.tables.filter(({ pattern }) => matchesAny(pattern, names));
  const engines = new Map(
    rules.flatMap((rule) =>
      rule.engines.map((use) => [`${use.engine} ${use.version} ${use.side}`, use] as const),
    ),
  );
  return {
    compatibility:
      rules.findLast((rule) => rule.compatibility)?.compatibility ?? policy.compatibility,
    engines: [...engines.values()].filter(({ facts }) => facts.formats[format]),
  };
}

export function waiverFor({ waivers }: Policy, rule: string, scope: Scope): Waiver | undefined {
  const covers = (waiver: Waiver) =>
    SCOPES.every((key) => waiver[key] === undefined || matchesAny(waiver[key], scope[key]));
  return waivers.find((waiver) => waiver.rule === rule && covers(waiver));
}

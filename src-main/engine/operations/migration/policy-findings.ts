import type { ConsumerReport } from '../../../contract/consumers';
import { type MigrationFinding, type MigrationTable } from '../../../contract/migrations';
import { isBreaking, type Difference } from '../../../contract/schema';
import { listed } from '../../../contract/text';
import type { Requirement, Side } from '../../model/engine-support';
import { baseName } from '../../storage/locations';
import { engineProblems } from '../policy/engines';
import {
  COMPATIBILITY,
  DIFFERENCE_RULES,
  ENGINE_RULES,
  matchesAny,
  OTHER_DIFFERENCE,
  rulesFor,
  waiverFor,
  type Policy,
  type Scope,
  type Waiver,
} from '../policy/policy';
import { differenceFinding, finding, NOWHERE, queryFault, queryFindings } from './findings';
import { versionFindings } from './protocol-versions';
import type { TableReview } from './table-review';

const SIDES: Side[] = ['readers', 'writers'];

/** Under a policy, an error that is not waived also stops `migrate`. */
function enforced(found: MigrationFinding, waiver: Waiver | undefined): MigrationFinding {
  if (found.severity !== 'error') return found;
  return { ...found, blocks: !waiver, waiver: waiver ? { reason: waiver.reason } : null };
}

const isAmong = (list: Requirement[], { feature, affects }: Requirement) =>
  list.some((other) => other.feature === feature && other.affects === affects);

/** What a policy makes of one migration. */
export class PolicyJudge {
  /** `spellings` has every name of each of the lake's tables, by its name in the review. */
  constructor(
    private readonly policy: Policy,
    private readonly migration: string,
    private readonly spellings: Map<string, string[]>,
  ) {}

  /** A pattern that names no table is probably a slip, and leaves a table unprotected. */
  patternFindings(): MigrationFinding[] {
    const names = [...this.spellings.values()].flat();
    const { path, tables: rules } = this.policy;
    return rules
      .filter(({ pattern }) => !matchesAny(pattern, names))
      .map(({ pattern, line }) =>
        finding('unmatched-pattern', 'warning', NOWHERE, {
          message: `${pattern}, on line ${line} of ${baseName(path)}, names no table in this lake.`,
          hint: 'Name tables as in shop.orders or shop.*.',
        }),
      );
  }

  tableFindings(review: TableReview): MigrationFinding[] {
    const breaking = review.table.check.differences.filter(isBreaking);
    return [
      ...breaking.flatMap((difference) => this.#compatibility(review, difference)),
      ...this.#engines(review),
      ...versionFindings(review).map((found) =>
        enforced(found, this.#waiver(found.rule, found.table, {})),
      ),
    ];
  }

  /** A query is waived only if each of its problems is. */
  queryFindings(report: ConsumerReport): MigrationFinding[] {
    const waivers = report.queries.map((query) => {
      const { rule = '', problems } = queryFault(query);
      const covering = problems.map(({ table, path }) =>
        this.#waiver(rule, table, { column: path ? [path.join('.')] : [], query: [query.file] }),
      );
      return covering.includes(undefined) ? undefined : covering[0];
    });
    return [...new Set(waivers)].flatMap((waiver) =>
      queryFindings(report, (index) => waivers[index] === waiver).map((found) =>
        enforced(found, waiver),
      ),
    );
  }

  #waiver(rule: string, table: string | null, scope: Scope): Waiver | undefined {
    const names = this.spellings.get(table ?? '');
    return waiverFor(this.policy, rule, { ...scope, table: names, migration: [this.migration] });
  }

  #rules({ name, format }: MigrationTable) {
    return rulesFor(this.policy, this.spellings.get(name) ?? [name], format);
  }

  #compatibility({ table }: TableReview, difference: Difference): MigrationFinding[] {
    const { compatibility, engines } = this.#rules(table);
    const { kind, column, before } = difference;
    // Where the policy names engines, they decide on an upgrade.
    const isNamed = (side: Side) => kind === 'protocol' && engines.some((use) => use.side === side);
    const broken = SIDES.filter((side) => difference[side] === 'breaking' && !isNamed(side));
    if (broken.length === 0) return [];
    const guarded: Side[] = COMPATIBILITY[compatibility];
    const violated = broken.filter((side) => guarded.includes(side));
    const rule = DIFFERENCE_RULES[kind] ?? OTHER_DIFFERENCE;
    const found = { ...differenceFinding(table, difference), rule };
    const level = `compatibility: ${compatibility}`;
    if (violated.length === 0)
      return [{ ...found, severity: 'note', hint: `The policy allows it (${level}).` }];
    const way = kind === 'protocol' ? 'Name their engines in it' : 'Change the migration';
    const hint = `The policy protects ${listed(violated)} (${level}). ${way}, or waive ${rule}.`;
    const oldName = kind === 'renamed' && before ? column.replace(/[^.]*$/, () => before) : column;
    const waiver = this.#waiver(rule, table.name, { column: [column, oldName] });
    return [enforced({ ...found, hint }, waiver)];
  }

  #engines({ table, evolution, design }: TableReview): MigrationFinding[] {
    const { name, format, check, lines } = table;
    const { engines } = this.#rules(table);
    const before = evolution.requirements(evolution.design);
    // An upgrade is new to engines even if the protocol had its feature, unused, all along.
    const others = evolution.requirements(design).filter((one) => !isAmong(check.upgrades, one));
    const added = [...check.upgrades, ...others.filter((one) => !isAmong(before, one))];
    const kept = others.filter((one) => isAmong(before, one));

    const lineFor = (feature: string) => {
      const cause = [
        check.edits.findIndex(({ upgrades }) => upgrades.includes(feature)),
        check.edits.findIndex(({ upgrades }) => upgrades.length > 0),
      ].find((index) => index >= 0);
      return lines[cause ?? -1] ?? (new Set(lines).size === 1 ? (lines[0] ?? null) : null);
    };
    const hint = 'The table is like that already. Check the version in the policy.';
    return [
      ...engineProblems(engines, format, added).map(({ rule, engine, feature, ...words }) =>
        enforced(
          finding(rule, 'error', { line: lineFor(feature), table: name }, words),
          this.#waiver(rule, name, { engine: [engine], feature: [feature] }),
        ),
      ),
      ...engineProblems(engines, format, kept)
        .filter(({ rule }) => rule === ENGINE_RULES.lacking)
        .map(({ message }) =>
          finding(
            'engine-already-locked-out',
            'warning',
            { line: null, table: name },
            { message, hint },
          ),
        ),
    ];
  }
}

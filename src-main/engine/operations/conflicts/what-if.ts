import type {
  ConflictRemedy,
  Fork,
  Isolation,
  Scenario,
  SimulatedOperation,
  WhatIf,
} from '../../../contract/conflicts';
import { hasCode, invalidInput, LakewrightError } from '../../../contract/errors';
import { partitionOf } from '../../conflicts/clashes';
import { forkOf } from '../../conflicts/fork';
import { toSparkSql } from '../../expression';
import { BOOLEAN, columnAt, comparison, literal } from '../../expression/tree';
import type { DataFile } from '../../model/data-file';
import { filesRead, targetsOf } from '../../model/read-write-set';
import type { Field } from '../../model/schema';
import type { Snapshot } from '../../model/snapshot';
import type { Table } from '../../model/table';
import type { Task } from '../../util/task';
import { conflictContextOf } from './contention';
import { requireVersionOf, Simulator, type Simulation } from './simulation';
import { identityPartitions } from './supposed-files';

const MOST_VALUES = 12;
const LEVEL_PRICES: Record<Isolation, string> = {
  serializable: 'Every operation sees all rows that were committed before it.',
  'write-serializable':
    'Blind appends stop nobody, and their rows escape the other operation. Open-source Spark does not let a table set this level.',
  snapshot: 'New rows stop nobody, and they escape the other operation.',
};

interface Trial {
  a: Simulation;
  b: Simulation;
  aFirst: Fork;
  bFirst: Fork;
  conflicts: number;
}

type Option = Omit<ConflictRemedy, 'conflictsLeft'>;

/** A past commit is simulated on the version that it read. */
async function baseFor(table: Table, { a, b }: Scenario, task: Task): Promise<Snapshot> {
  const [past, other] = [a, b].filter(({ kind }) => kind === 'commit');
  if (!past) return table.snapshot(undefined, task);
  if (other) {
    throw new LakewrightError('invalid-input', 'Only one of the two can be a past commit.', {
      hint: 'To see why two commits both landed, look at the later one in the history of races.',
    });
  }
  const { parent, version } = await table.snapshot(requireVersionOf(past), task);
  if (parent !== null) return table.snapshot(parent, task);
  throw invalidInput(
    `Nothing could have raced ${table.traits.versionNoun} ${version ?? ''}: it is the table's first.`,
    'Choose a later one.',
  );
}

/** Makes an error say which of the two predicates is at fault. */
function blaming(side: string) {
  return (error: unknown): never => {
    if (!hasCode(error, 'invalid-expression')) throw error;
    throw LakewrightError.from({ ...error.data, message: `${side}: ${error.message}` });
  };
}

async function run(table: Table, simulator: Simulator, scenario: Scenario): Promise<Trial> {
  const a = await simulator.simulate(scenario.a, scenario).catch(blaming('Operation A'));
  const b = await simulator.simulate(scenario.b, scenario).catch(blaming('Operation B'));
  const conflictContext = conflictContextOf(table, simulator.base);
  const [aFirst, bFirst] = [
    forkOf(conflictContext, b.readWriteSet, [a]),
    forkOf(conflictContext, a.readWriteSet, [b]),
  ];
  const conflicts = [aFirst, bFirst].filter(({ verdict }) => verdict === 'conflict').length;
  return { a, b, aFirst, bFirst, conflicts };
}

interface Narrowing {
  where: string;
  condition: string;
  /** Whether the narrower predicate leaves out rows that the operation would have changed. */
  skipsRows: boolean;
}

/** `field IN (…)` over the files' partition values. Null if too many, or any is null or unknown. */
function valuesCondition(field: Field, files: DataFile[]): string | null {
  const values = [...new Set(files.map((file) => file.constant(field)))];
  const known = values.filter((value) => value !== null && value !== undefined);
  const list = known.map((value) => literal(field.type, value));
  const [only, ...others] = list;
  if (!only || known.length < values.length || known.length > MOST_VALUES) return null;
  const column = columnAt([field]);
  return toSparkSql(
    others.length === 0
      ? comparison('=', column, only)
      : { kind: 'in', type: BOOLEAN, operand: column, list },
  );
}

/**
 * Predicates that name partitions: first those where the operation's rows lie anyway, then only
 * those that its rival leaves alone.
 */
function narrowings(
  base: Snapshot,
  { where = '' }: SimulatedOperation,
  { matched, readWriteSet }: Simulation,
  { readWriteSet: rival }: Simulation,
): Narrowing[] {
  if (readWriteSet.reads.kind === 'nothing') return [];
  const taken = new Set([...rival.adds, ...targetsOf(rival), ...filesRead(rival)].map(partitionOf));
  const apart = matched.filter((file) => !taken.has(partitionOf(file)));
  return [matched, apart].flatMap((files) =>
    identityPartitions(base).flatMap((field) => {
      const condition = valuesCondition(field, files);
      if (condition === null) return [];
      const own = /\bor\b/i.test(where) ? `(${where.trim()})` : where.trim();
      const narrowed = own ? `${own} AND ${condition}` : condition;
      return [{ where: narrowed, condition, skipsRows: files.length < matched.length }];
    }),
  );
}

function predicateOptions(base: Snapshot, scenario: Scenario, trial: Trial): Option[][] {
  return (['a', 'b'] as const).map((side) =>
    narrowings(base, scenario[side], trial[side], trial[side === 'a' ? 'b' : 'a']).map(
      ({ where, condition, skipsRows }) => ({
        kind: 'predicate',
        title: `Narrow ${side.toUpperCase()} to ${condition}`,
        detail: skipsRows
          ? 'It then leaves the contested partitions for a later run.'
          : 'Its rows all lie there anyway, and naming the partition lets the checker see that.',
        scenario: { ...scenario, [side]: { ...scenario[side], where } },
      }),
    ),
  );
}

function settingOptions({ conflictChecker }: Table, scenario: Scenario, { a, b }: Trial): Option[] {
  const levels = conflictChecker.isolationLevels
    .filter((level) => level !== 'serializable')
    .filter((level) => [a, b].some(({ readWriteSet }) => readWriteSet.isolation !== level))
    .map((isolation): Option => ({
      kind: 'isolation',
      title: `Use ${isolation} isolation`,
      detail: LEVEL_PRICES[isolation],
      scenario: { ...scenario, isolation },
    }));
  const rewrites = [a, b].some(
    ({ readWriteSet }) =>
      readWriteSet.reads.kind === 'rows' &&
      readWriteSet.marks.length === 0 &&
      targetsOf(readWriteSet).length > 0,
  );
  const vectors: Option = {
    kind: 'deletion-vectors',
    title: `Use ${conflictChecker.rowDeletesName}`,
    detail: 'Rows are then marked as deleted, and their files are not rewritten.',
    scenario: { ...scenario, deletionVectors: true },
  };
  return rewrites && !scenario.deletionVectors ? [...levels, vectors] : levels;
}

/** Each remedy is checked for conflicts. A setting that does not help is listed too. */
async function remediesFor(
  table: Table,
  simulator: Simulator,
  scenario: Scenario,
  trial: Trial,
): Promise<ConflictRemedy[]> {
  const tried = async (options: Option[]): Promise<ConflictRemedy[]> => {
    const remedies: ConflictRemedy[] = [];
    for (const option of options) {
      const { conflicts } = await run(table, simulator, option.scenario);
      remedies.push({ ...option, conflictsLeft: conflicts });
    }
    return remedies.sort((left, right) => left.conflictsLeft - right.conflictsLeft);
  };
  const remedies: ConflictRemedy[] = [];
  for (const options of predicateOptions(simulator.base, scenario, trial)) {
    const [best] = await tried(options);
    if (best && best.conflictsLeft < trial.conflicts) remedies.push(best);
  }
  remedies.push(...(await tried(settingOptions(table, scenario, trial))));
  return remedies.sort((left, right) => left.conflictsLeft - right.conflictsLeft);
}

export async function whatIf(table: Table, scenario: Scenario, task: Task): Promise<WhatIf> {
  const { isolationLevels } = table.conflictChecker;
  if (scenario.isolation && !isolationLevels.includes(scenario.isolation)) {
    throw invalidInput(
      `${table.traits.title} tables cannot be set to ${scenario.isolation} isolation.`,
      `Choose ${isolationLevels.join(' or ')}.`,
    );
  }
  const simulator = new Simulator(table, await baseFor(table, scenario, task), task);
  const trial = await run(table, simulator, scenario);
  const { a, b, aFirst, bFirst } = trial;
  return {
    titles: { a: a.title, b: b.title },
    aFirst,
    bFirst,
    isolationLevels,
    remedies: trial.conflicts > 0 ? await remediesFor(table, simulator, scenario, trial) : [],
    notes: [...new Set([...a.notes, ...b.notes])],
  };
}

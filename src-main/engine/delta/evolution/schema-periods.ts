import type { SchemaPeriod } from '../../model/evolution';
import { mapBounded } from '../../util/concurrency';
import type { Task } from '../../util/task';
import { describeCommit } from '../commit-info';
import { DeltaDefinition } from '../definition';
import type { Actions } from '../log/actions';
import { earliestVersion } from '../log/listing';
import type { LogState } from '../log/state';
import type { DeltaSnapshot } from '../snapshot';
import { isUnreadableVersion, Versions } from '../versions';

export interface DeltaSchemaPeriods {
  periods: (SchemaPeriod & { definition: DeltaDefinition })[];
  isComplete: boolean;
  /** The oldest remaining definition. Each period holds its own newest one. */
  oldest: DeltaDefinition | undefined;
}

const known = new WeakMap<LogState, DeltaSchemaPeriods>();

function orNull<T>(work: Promise<T>): Promise<T | null> {
  return work.catch((error: unknown) => {
    if (isUnreadableVersion(error)) return null;
    throw error;
  });
}

/** Identity marks and ids change without any change that a reader would see. */
const outline = ({ schema }: DeltaDefinition) =>
  JSON.stringify(schema, (key, value: unknown) =>
    ['id', 'stored'].includes(key) ? undefined : value,
  );

function definitionOf(earlier: DeltaDefinition | undefined, actions: Partial<Actions>) {
  const [protocol, metadata] = [
    actions.protocol ?? earlier?.protocol,
    actions.metadata ?? earlier?.metadata,
  ];
  try {
    return protocol && metadata && new DeltaDefinition(protocol, metadata);
  } catch {
    return undefined;
  }
}

async function readEras(base: DeltaSnapshot, task: Task): Promise<DeltaSchemaPeriods> {
  const { log, state } = base;
  const [versions, listing] = [await Versions.list(log), await log.list()];
  const first = earliestVersion(listing) ?? state.version;
  const start = await orNull(log.state(listing, first, task));
  const numbers = Array.from({ length: state.version - first + 1 }, (_, index) => first + index);
  let isComplete = first === 0;
  const commits = await mapBounded(numbers, async (version) => {
    task.signal.throwIfAborted();
    task.report({ label: 'Reading schemas', fraction: (version - first) / numbers.length });
    const actions = await orNull(log.commit(version));
    isComplete &&= actions !== null;
    const { protocol, metadata } =
      (version === state.version ? state : version === first ? start : actions) ?? {};
    if (!protocol && !metadata) return [];
    const about = actions ? describeCommit(actions, version) : { operation: null, writer: null };
    return [{ version, protocol, metadata, operation: about.operation, writer: about.writer }];
  });
  const periods: DeltaSchemaPeriods['periods'] = [];
  const times = await versions.times(task);
  let definition: DeltaDefinition | undefined;
  let oldest: DeltaDefinition | undefined;
  for (const { version, operation, writer, ...actions } of commits.flat()) {
    definition = definitionOf(definition, actions) ?? definition;
    if (!definition) continue;
    oldest ??= definition;
    const [last, { schema }] = [periods.at(-1), definition];
    if (last && outline(last.definition) === outline(definition)) {
      Object.assign(last, { definition, schema });
      continue;
    }
    const [label, timestamp] = [`Version ${version}`, await times.of(version)];
    periods.push({
      label,
      version: `${version}`,
      timestamp,
      operation,
      writer,
      schema,
      definition,
    });
  }
  return { periods, isComplete, oldest };
}

/** Reads every retained commit, once for each state of the log. */
export async function schemaPeriodsOf(
  base: DeltaSnapshot,
  task: Task,
): Promise<DeltaSchemaPeriods> {
  const periods = known.get(base.state) ?? (await readEras(base, task));
  known.set(base.state, periods);
  return periods;
}

import type { SchemaPeriod } from '../../model/evolution';
import type { Schema } from '../../model/schema';
import { mapBounded } from '../../util/concurrency';
import type { Task } from '../../util/task';
import { describeCommit } from '../commit-info';
import { tryDefinition, type DeltaDefinition } from '../definition';
import { earliestVersion, versionRange } from '../log/listing';
import type { LogState } from '../log/state';
import type { DeltaSnapshot } from '../snapshot';
import { unreadableAsNull, Versions } from '../versions';
import { schemaWithRules } from './column-rules';

export interface DeltaSchemaPeriods {
  periods: (SchemaPeriod & { definition: DeltaDefinition })[];
  isComplete: boolean;
  /** The oldest remaining definition. Each period holds its own newest one. */
  oldest: DeltaDefinition | undefined;
}

const known = new WeakMap<LogState, DeltaSchemaPeriods>();

/** The schema as text for comparing, without the ids and stored names that users do not see. */
const outline = (schema: Schema) =>
  JSON.stringify(schema, (key, value: unknown) =>
    ['id', 'stored'].includes(key) ? undefined : value,
  );

async function readEras(base: DeltaSnapshot, task: Task): Promise<DeltaSchemaPeriods> {
  const { log, state } = base;
  const [versions, listing] = [await Versions.list(log), await log.list()];
  const first = earliestVersion(listing) ?? state.version;
  const start = await log.state(listing, first, task).catch(unreadableAsNull);
  const numbers = versionRange(first, state.version);
  let isComplete = first === 0;
  const commits = await mapBounded(numbers, async (version) => {
    task.signal.throwIfAborted();
    task.report({ label: 'Reading schemas', fraction: (version - first) / numbers.length });
    const actions = await log.commit(version).catch(unreadableAsNull);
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
  for (const { version, operation, writer, protocol, metadata } of commits.flat()) {
    definition =
      tryDefinition(protocol ?? definition?.protocol, metadata ?? definition?.metadata) ??
      definition;
    if (!definition) continue;
    oldest ??= definition;
    const [last, schema] = [periods.at(-1), schemaWithRules(definition)];
    if (last && outline(last.schema) === outline(schema)) {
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

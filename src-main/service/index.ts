import type { z } from 'zod';
import { LakewrightError, type ErrorData } from '../contract/errors';
import {
  exportRequest,
  methods,
  type Call,
  type CallOptions,
  type Exported,
  type ExportRequest,
  type Input,
  type Method,
  type Output,
} from '../contract/methods';
import type { ApplyResult, Plan } from '../contract/plans';
import { mayCommit } from '../contract/transport/commits';
import type { Task } from '../engine/util/task';
import { Calls } from './calls';
import { catalogHandlers } from './catalogs';
import { conflictHandlers } from './conflicts';
import { connectionHandlers } from './connections';
import { doctorHandlers } from './doctor';
import { createEngine, type Engine, type Handlers, type ServiceOptions } from './engine';
import { importHandlers } from './imports';
import { inspectionHandlers } from './inspection';
import { lakeHandlers } from './lake';
import { maintenanceHandlers } from './maintenance';
import { desiredHandlers } from './desired-schemas';
import { migrationHandlers } from './migrations';
import { networkHandlers } from './network';
import { planHandlers } from './plans';
import { exportWith, queryAll, rowHandlers, type Query, type RowListener } from './rows';
import { requireUpgradeConsent, schemaHandlers } from './schema';
import { tracingHandlers } from './tracing';
import { saveUserText } from './user-files';

export type { ServiceOptions };

const handlers: Handlers<Method> = {
  ...catalogHandlers,
  ...connectionHandlers,
  ...networkHandlers,
  ...conflictHandlers,
  ...inspectionHandlers,
  ...rowHandlers,
  ...planHandlers,
  ...schemaHandlers,
  ...doctorHandlers,
  ...importHandlers,
  ...lakeHandlers,
  ...maintenanceHandlers,
  ...migrationHandlers,
  ...desiredHandlers,
  ...tracingHandlers,
  'text.save': ({ tables }, { text, path }) => saveUserText(tables, path, text),
};

function validated<T>(schema: z.ZodType, input: T): T {
  const { data, error } = schema.safeParse(input);
  if (!error) return data as T;
  const faults = error.issues.map(
    ({ path, message }) => `${path.join('.') || 'input'}: ${message}`,
  );
  throw new LakewrightError('invalid-input', `The request is not valid. ${faults.join('; ')}.`, {
    hint: 'Correct it and try again.',
  });
}

function writeTo(
  sink: NodeJS.WritableStream,
  chunk: string | Uint8Array,
  signal: AbortSignal,
): Promise<void> {
  return new Promise((resolve, reject) => {
    const cancel = () => reject(new LakewrightError('cancelled', 'Cancelled.'));
    signal.addEventListener('abort', cancel, { once: true });
    sink.write(chunk, (error) => {
      signal.removeEventListener('abort', cancel);
      if (error) cancel();
      else resolve();
    });
  });
}

/** The one entrance to the engine, shared by the window, the CLI and the server. */
export class Service {
  readonly #engine: Engine;
  readonly #calls: Calls;

  constructor(options: ServiceOptions) {
    this.#engine = createEngine(options);
    this.#calls = new Calls(options.onHalt);
  }

  readonly call: Call = <M extends Method>(
    method: M,
    input: Input<M>,
    options?: CallOptions,
  ): Promise<Output<M>> =>
    this.#run({ ...options, mustFinish: mayCommit(method) }, (task) => {
      if (!Object.hasOwn(methods, method))
        throw new LakewrightError('invalid-input', `There is no method ${method}.`);
      return handlers[method](this.#engine, this.#accepted(methods[method].input, input), task);
    });

  /** Leaves the sink open. A sink that fails, such as a closed pipe, cancels the export. */
  exportTo(
    request: ExportRequest,
    sink: NodeJS.WritableStream,
    options?: CallOptions,
  ): Promise<Exported> {
    return this.#run(options, (task) =>
      exportWith(
        this.#engine,
        this.#accepted(exportRequest, request),
        (chunk) => writeTo(sink, chunk, task.signal),
        task,
      ),
    );
  }

  /** A query with no row limit. `onRows` is called at least once. */
  queryAll(query: Query, onRows: RowListener, options?: CallOptions): Promise<void> {
    return this.#run(options, (task) =>
      queryAll(
        this.#engine,
        this.#accepted(methods['rows.query'].input.omit({ limit: true }), query),
        onRows,
        task,
      ),
    );
  }

  /** Derives a plan once, shows it to `onPlan`, and applies it unless that throws. */
  planAndApply(
    request: Input<'plan.create'> & Pick<Input<'plan.apply'>, 'upgradeProtocol'>,
    onPlan: (plan: Plan) => Promise<void> | void,
    options?: CallOptions,
  ): Promise<{ plan: Plan; result: ApplyResult }> {
    const { planner, stores } = this.#engine;
    return this.#run({ ...options, mustFinish: true }, (task) => {
      const { upgradeProtocol, ...asked } = request;
      const { address, intent } = this.#accepted(methods['plan.create'].input, asked);
      const approve = async (planning: Promise<Plan>) => {
        const plan = await stores.unlessStalled(planning, task.signal);
        await onPlan(plan);
        requireUpgradeConsent(plan, upgradeProtocol);
      };
      return planner.createAndApply(address, intent, approve, task);
    });
  }

  /** For an untrustworthy engine. Calls fail with `reason`, but a commit in flight finishes. */
  halt(reason: ErrorData): void {
    this.#calls.halt(reason);
  }

  /** Cancels what can be cancelled, and waits for the rest, such as a commit in flight. */
  async close(): Promise<void> {
    await this.#calls.end();
    await this.#engine.stores.disconnect();
    await Promise.all([this.#engine.catalogs.close(), this.#engine.context.database.close()]);
    await this.#engine.stores.close();
  }

  #accepted<T>(schema: z.ZodType, input: T): T {
    const accepted = validated(schema, input);
    this.#engine.stores.admitSubjectOf(accepted);
    return accepted;
  }

  #run<T>(
    { mustFinish, ...options }: CallOptions & { mustFinish?: boolean } = {},
    work: (task: Task) => Promise<T>,
  ): Promise<T> {
    const { stores } = this.#engine;
    return this.#calls.run(options, (task) => {
      const working = stores.cache.during(() => work(task));
      return mustFinish ? working : stores.unlessStalled(working, task.signal);
    });
  }
}

export function createService(options: ServiceOptions = {}): Service {
  return new Service(options);
}

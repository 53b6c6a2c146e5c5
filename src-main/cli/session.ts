import type { Call, CallOptions } from '../contract/methods';
import type { Plan } from '../contract/plans';
import { mayCommit } from '../contract/transport/commits';
import type { Service } from '../service';
import { dataFolder } from '../shell/data-folder';
import { exitCodes } from './exit-codes';
import type { Printer } from './output';

/** One run of one command: its service, its output, and its answer to Ctrl-C. */
export class CommandSession {
  exitCode: number = exitCodes.done;
  /** Once set, the exit code must tell what became of the commit, whatever else happens. */
  commitSent = false;
  /** The flags that chose the store, which every suggested command must repeat. */
  storeFlags: string[] = [];
  readonly #interrupt = new AbortController();
  #service: Promise<Service> | undefined;

  constructor(readonly output: Printer) {}

  get interrupted(): AbortSignal {
    return this.#interrupt.signal;
  }

  /** Whether killing the process now would interrupt no commit, here or in an app or server. */
  get canBeKilled(): boolean {
    return this.#service !== undefined && !this.commitSent;
  }

  get options(): CallOptions {
    return { signal: this.interrupted, onProgress: (progress) => this.output.progress(progress) };
  }

  /** Loaded on first use, so that help and usage errors need no engine. */
  service(): Promise<Service> {
    return (this.#service ??= import('../service').then(({ createService }) =>
      createService({ dataDir: dataFolder() }),
    ));
  }

  readonly call: Call = async (method, input) => {
    this.interrupted.throwIfAborted();
    const service = await this.service();
    this.commitSent ||= mayCommit(method);
    return service.call(method, input, this.options);
  };

  /** Until `onPlan` has shown the plan, the command is only reading, and can be killed. */
  readonly planAndApply: Service['planAndApply'] = async (request, onPlan) => {
    this.interrupted.throwIfAborted();
    const shown = async (plan: Plan) => {
      await onPlan(plan);
      this.interrupted.throwIfAborted();
      this.commitSent = true;
    };
    return (await this.service()).planAndApply(request, shown, this.options);
  };

  /** Runs work that only prints, and cancels it if standard output is closed. */
  async streaming(work: (options: CallOptions) => Promise<unknown>): Promise<void> {
    const { broken } = this.output;
    try {
      await work({ ...this.options, signal: AbortSignal.any([this.interrupted, broken]) });
    } catch (error) {
      if (!broken.aborted) throw error;
    }
  }

  interrupt(): void {
    if (this.commitSent) this.output.note([['Stopping. A commit in flight will finish first.']]);
    this.#interrupt.abort();
  }

  async close(): Promise<void> {
    await this.#service?.then(
      (service) => service.close(),
      () => undefined,
    );
  }
}

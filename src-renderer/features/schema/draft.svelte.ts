import { toErrorData, type ErrorData } from '../../../src-main/contract/errors';
import type { CallOptions } from '../../../src-main/contract/methods';
import { objectionTo, type SchemaCheck } from '../../../src-main/contract/schema';
import type { SchemaEdit } from '../../../src-main/contract/schema-edits';
import { host } from '../../calls/host';
import { follow } from '../../calls/query.svelte';
import type { AsyncCall } from '../../calls/task.svelte';
import type { TableSession } from '../../state/session.svelte';
import { zoneOf } from '../../state/time-zone';
import { workspace, type Success } from '../../state/workspace.svelte';
import { watch } from '../../ui/watch.svelte';
import { combined, isSame } from './edit-list';

interface Judged {
  edits: SchemaEdit[];
  check: SchemaCheck;
}

/** A table's pending edits: checked as they change, saved as they change, with undo and redo. */
export class SchemaDraftState {
  edits = $state.raw<SchemaEdit[]>([]);
  /** Why the draft could not be loaded or saved. */
  trouble = $state.raw<ErrorData | null>(null);
  /** Whether another window's changes have been taken in. */
  isCombined = $state(false);
  /** The state of the table in which the draft began. */
  baseToken = $state<string | null>(null);
  /** The index of an edit whose first field should take the focus when it appears. */
  fresh = $state<number | null>(null);
  /** The verdicts that need no data, which come at once. */
  readonly byRule: AsyncCall<Judged>;
  readonly byData: AsyncCall<Judged>;

  #past = $state.raw<SchemaEdit[][]>([]);
  #future = $state.raw<SchemaEdit[][]>([]);
  #isLoaded = $state(false);
  /** The field being typed in, whose keystrokes make one step of undo. */
  #typingIn: string | undefined;
  #saving: Promise<unknown> = Promise.resolve();
  /** The draft as this window last read or wrote it. */
  #stored: SchemaEdit[] = [];
  /** The last successful commit before the plan was opened. Set only while the plan is open. */
  #underReview: { since: Success | null } | null = null;

  /** Call it while a component initialises. */
  constructor(readonly session: TableSession) {
    const { address } = session;
    const judge = (skipData: boolean) => async (edits: SchemaEdit[], options: CallOptions) => ({
      edits,
      check: await host.call(
        'schema.check',
        { address, edits, skipData, ...zoneOf(address) },
        options,
      ),
    });
    this.byRule = follow(() => (this.#isLoaded ? this.edits : null), judge(true));
    this.byData = follow(() => {
      const { edits = null, check } = this.byRule.value ?? {};
      return check?.edits.some(({ awaitsData }) => awaitsData) ? edits : null;
    }, judge(false));
    watch(
      () => this.byRule.value,
      (judged) => judged && this.#settle(judged),
    );
    watch(
      () => workspace.dialog,
      (dialog) => dialog ?? this.#endReview(),
    );
    void this.#load();
  }

  /** The latest verdicts, which may be a keystroke behind. */
  get check(): SchemaCheck | undefined {
    const [quick, full] = [this.byRule.value, this.byData.value];
    const isCurrent = full?.check.token === quick?.check.token && isSame(full?.edits, quick?.edits);
    return (isCurrent ? full : quick)?.check;
  }

  /** Why the draft cannot go to review. */
  get obstacle(): string | undefined {
    const { check } = this;
    if (this.edits.length === 0) return 'There are no edits.';
    if (!check || !isSame(this.byRule.value?.edits, this.edits))
      return 'The edits are being checked.';
    if (check.edits.some(({ awaitsData }) => awaitsData))
      return 'The data has not been checked yet.';
    return this.session.refusal('alter') ?? objectionTo(check.edits)?.message;
  }

  get canUndo(): boolean {
    return this.#past.length > 0;
  }

  get canRedo(): boolean {
    return this.#future.length > 0;
  }

  change(edits: SchemaEdit[], typingIn?: string): void {
    if (typingIn === undefined || typingIn !== this.#typingIn)
      this.#past = [...this.#past, this.edits];
    this.#typingIn = typingIn;
    this.#future = [];
    this.#set(edits);
  }

  add(edit: SchemaEdit): void {
    this.fresh = this.edits.length;
    this.change([...this.edits, edit]);
  }

  /** Null takes the edit away. */
  replace(index: number, edit: SchemaEdit | null, typingIn?: string): void {
    this.change(this.edits.toSpliced(index, 1, ...(edit ? [edit] : [])), typingIn);
  }

  undo(): void {
    [this.#past, this.#future] = this.#travel(this.#past, this.#future);
  }

  redo(): void {
    [this.#future, this.#past] = this.#travel(this.#future, this.#past);
  }

  /** Selects the field of an edit that has just been added. */
  focusIfFresh(index: number | null, input: HTMLInputElement): void {
    if (index === null || index !== this.fresh) return;
    this.fresh = null;
    input.focus();
    input.select();
  }

  review(): void {
    if (this.obstacle) return;
    this.#underReview = { since: workspace.success };
    const intent = { kind: 'alter', edits: this.edits, ...zoneOf(this.session.address) } as const;
    workspace.show({ name: 'plan', source: { address: this.session.address, intent } });
  }

  #travel(from: SchemaEdit[][], to: SchemaEdit[][]): [SchemaEdit[][], SchemaEdit[][]] {
    const [target, current] = [from.at(-1), this.edits];
    if (!target) return [from, to];
    this.#typingIn = undefined;
    this.#set(target);
    return [from.slice(0, -1), [...to, current]];
  }

  #set(edits: SchemaEdit[]): void {
    if (this.edits.length === 0) this.baseToken = this.check?.token ?? null;
    this.edits = edits;
    // One after another, so that the last to be saved is the newest.
    this.#saving = this.#saving
      .then(() => this.#save())
      .catch((error: unknown) => (this.trouble = toErrorData(error)));
  }

  async #save(): Promise<void> {
    const { address } = this.session;
    while (this.edits !== this.#stored) {
      const [edits, replaces] = [this.edits, this.#stored];
      const theirs = await host.call('schema.keep-draft', { address, edits, replaces });
      this.#stored = theirs ?? edits;
      if (!theirs) continue;
      const withTheirs = (ours: SchemaEdit[]) => combined(replaces, ours, theirs);
      const merged = withTheirs(this.edits);
      this.isCombined ||= !isSame(merged, this.edits);
      [this.#past, this.#future] = [this.#past.map(withTheirs), this.#future.map(withTheirs)];
      this.edits = merged;
    }
  }

  /** Keeps what each edit was made on, by which the engine later merges it onto a newer schema. */
  #settle({ edits, check }: Judged): void {
    this.baseToken ??= check.token;
    if (!isSame(edits, this.edits)) return;
    const judged = check.edits.map(({ edit }) => edit);
    const hasNewName = edits.some(
      ({ basis }, index) => basis?.knownAs !== judged[index]?.basis?.knownAs,
    );
    const pinned = hasNewName
      ? judged
      : edits.map((edit, index) => ({ ...edit, basis: judged[index]?.basis }));
    if (isSame(pinned, edits)) void this.#retryRefused(check);
    else this.#set(pinned);
  }

  /** Edits are validated in order, so a refused one moves after a later one that allows it. */
  async #retryRefused(check: SchemaCheck): Promise<void> {
    const { edits } = this;
    const refusedIn = (judged: SchemaCheck) =>
      judged.edits.map(({ verdict }) => verdict === 'refused');
    const refused = refusedIn(check);
    const reordered = [false, true].flatMap((last) =>
      edits.filter((_, index) => refused[index] === last),
    );
    if (isSame(reordered, edits)) return;
    try {
      const input = { address: this.session.address, edits: reordered, skipData: true };
      const still = refusedIn(await host.call('schema.check', input));
      const isBetter = still.filter(Boolean).length < refused.filter(Boolean).length;
      if (isBetter && this.edits === edits) this.#set(reordered);
    } catch (error) {
      this.trouble = toErrorData(error);
    }
  }

  #endReview(): void {
    const wasCommitted = this.#underReview && workspace.success !== this.#underReview.since;
    this.#underReview = null;
    if (!wasCommitted) return;
    [this.#past, this.#future, this.#typingIn] = [[], [], undefined];
    this.#set([]);
  }

  async #load(): Promise<void> {
    try {
      const { edits, damage } = await host.call('schema.draft', { address: this.session.address });
      [this.edits, this.#stored, this.trouble] = [edits, edits, damage];
    } catch (error) {
      this.trouble = toErrorData(error);
    }
    this.#isLoaded = true;
  }
}

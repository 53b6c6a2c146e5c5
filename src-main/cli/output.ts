import { once } from 'node:events';
import type { ErrorData } from '../contract/errors';
import type { Progress } from '../contract/methods';
import { dim, red, render, yellow, type Line } from './text/lines';
import { problem } from './text/values';

const PROGRESS_DELAY_MS = 700;
const WRITE_LENGTH = 2 ** 18;
const CLEAR_LINE = '\r\x1b[K';

const hasColour = (stream: NodeJS.WriteStream) => stream.isTTY && stream.hasColors();

/** The JSON gives a hint as text. */
const withoutHintParts = (key: string, value: unknown) =>
  key === 'hintParts' && Array.isArray(value) ? undefined : value;

/**
 * Results go to standard output, as text or as one JSON object; the rest goes to standard error.
 * The JSON is written a member at a time, so that a list of any length needs no memory.
 */
export class Printer {
  readonly #broken = new AbortController();
  #quietSince = Date.now();
  #showsProgress = false;
  /** What must come before the next member or item of the JSON object. */
  #state: 'unopened' | 'member' | 'first-item' | 'item' | 'closed' = 'unopened';

  constructor(readonly json: boolean) {
    process.stdout.on('error', (error) => this.#broken.abort(error));
    process.stderr.on('error', () => undefined);
  }

  /** Aborts with the system's error once standard output can no longer be written. */
  get broken(): AbortSignal {
    return this.#broken.signal;
  }

  text(lines: Line[]): void {
    if (!this.json) this.#write(render(lines, hasColour(process.stdout)));
  }

  members(values: object): void {
    for (const [name, value] of Object.entries(values)) {
      const json = JSON.stringify(value ?? null, withoutHintParts, 2);
      this.#member(name, json.replaceAll('\n', '\n  '), 'member');
    }
  }

  /** A result in both its forms, of which only the chosen one is printed. */
  result(members: object, lines: Line[]): void {
    this.members(members);
    this.text(lines);
  }

  /** Starts a list in the JSON object. Calls to `items` add to it until the next member starts. */
  list(name: string): void {
    this.#member(name, '[', 'first-item');
  }

  /** Each item is JSON text already, since parsing it would round its numbers. */
  items(items: string[]): void {
    if (!this.json || items.length === 0) return;
    this.#write(`${this.#state === 'item' ? ',' : ''}\n    ${items.join(',\n    ')}`);
    this.#state = 'item';
  }

  /** Like `items`, for values that can each be long. */
  async longItems(values: object[]): Promise<void> {
    let [batch, length] = [[] as string[], 0];
    for (const value of this.json ? values : []) {
      const item = JSON.stringify(value);
      batch.push(item);
      if ((length += item.length) < WRITE_LENGTH) continue;
      this.items(batch);
      [batch, length] = [[], 0];
      await this.drain();
    }
    this.items(batch);
  }

  /** Waits for a slow reader of standard output, and throws if the reader has gone. */
  async drain(): Promise<void> {
    this.broken.throwIfAborted();
    if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
  }

  note(lines: Line[]): void {
    this.clearProgress();
    process.stderr.write(render(lines, hasColour(process.stderr)));
  }

  warn(warning: Pick<ErrorData, 'message' | 'hint'>): void {
    this.note(problem(yellow('warning:'), warning));
  }

  error(error: ErrorData): void {
    this.note(problem(red('error:'), error));
    this.members({ error });
  }

  progress({ label, fraction, isNotice }: Progress): void {
    if (isNotice) {
      this.note([[`${label}.`]]);
      return;
    }
    if (!process.stderr.isTTY || Date.now() - this.#quietSince < PROGRESS_DELAY_MS) return;
    const text = fraction === null ? `${label}…` : `${label} ${Math.floor(fraction * 100)}%`;
    const line = render(
      [[dim(text.slice(0, process.stderr.columns - 1))]],
      hasColour(process.stderr),
    );
    process.stderr.write(CLEAR_LINE + line.trimEnd());
    this.#showsProgress = true;
  }

  clearProgress(): void {
    if (this.#showsProgress) process.stderr.write(CLEAR_LINE);
    this.#showsProgress = false;
    this.#quietSince = Date.now();
  }

  /** Ends the JSON object, and waits until everything has left the process. */
  async finish(): Promise<void> {
    this.clearProgress();
    if (this.#state !== 'unopened' && this.#state !== 'closed') {
      this.#write(`${this.#listEnd()}\n}\n`);
      this.#state = 'closed';
    }
    const flush = (stream: NodeJS.WriteStream) => new Promise((done) => stream.write('', done));
    await Promise.all([flush(process.stdout), flush(process.stderr)]);
  }

  #listEnd(): string {
    if (this.#state === 'first-item') return ']';
    return this.#state === 'item' ? '\n  ]' : '';
  }

  #member(name: string, json: string, next: 'member' | 'first-item'): void {
    if (!this.json || this.#state === 'closed') return;
    const before = this.#state === 'unopened' ? '{' : `${this.#listEnd()},`;
    this.#write(`${before}\n  ${JSON.stringify(name)}: ${json}`);
    this.#state = next;
  }

  #write(text: string): void {
    this.clearProgress();
    if (!this.broken.aborted) process.stdout.write(text);
  }
}

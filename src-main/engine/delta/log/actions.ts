import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { dictionary } from '../../../contract/dictionary';
import { isJsonObject, member, parseJson, type Json, type JsonObject } from '../../codecs/json';
import { PastLimit, requireWithin } from '../../util/limits';
import { pause } from '../../util/pause';
import type { Task } from '../../util/task';

export interface VectorDescriptor extends JsonObject {
  storageType: string;
  pathOrInlineDv: string;
  offset?: number | null;
  sizeInBytes: number;
  cardinality: number;
}

/** An `add` or a `remove`, with every field that its writer gave it. */
export interface FileAction extends JsonObject {
  path: string;
  size?: number | null;
  partitionValues?: Record<string, string | null> | null;
  stats?: string | null;
  deletionVector?: VectorDescriptor | null;
}

export interface Add extends FileAction {
  size: number;
  /** Set where `stats` is our rendering of a checkpoint's `stats_parsed`. Never written. */
  statsFromStruct?: boolean;
}

const featureNames = z.array(z.string()).nullish();
const protocol = z.looseObject({
  minReaderVersion: z.int(),
  minWriterVersion: z.int(),
  readerFeatures: featureNames,
  writerFeatures: featureNames,
});
export type Protocol = z.infer<typeof protocol>;

const metadata = z.looseObject({
  id: z.string(),
  name: z.string().nullish(),
  description: z.string().nullish(),
  format: z.looseObject({ provider: z.string().nullish() }).nullish(),
  /** Early writers left it out of a table's first commit. */
  schemaString: z.string().nullish(),
  partitionColumns: z
    .array(z.string())
    .nullish()
    .transform((columns) => columns ?? []),
  configuration: dictionary(z.union([z.string(), z.number(), z.boolean(), z.null()]))
    .nullish()
    .transform((entries) =>
      Object.fromEntries(
        Object.entries(entries ?? {}).flatMap(([key, value]) =>
          value === null ? [] : [[key, String(value)]],
        ),
      ),
    ),
});
export type Metadata = z.infer<typeof metadata>;

const transaction = z.looseObject({ appId: z.string(), version: z.custom<Json>() });
export type Transaction = z.infer<typeof transaction>;

const domain = z.looseObject({
  domain: z.string(),
  configuration: z.string().nullish(),
  removed: z.boolean().nullish(),
});
export type Domain = z.infer<typeof domain>;

const sidecar = z.object({ path: z.string() });

/** The actions of one log file, by kind. Their order within the file means nothing. */
export interface Actions {
  adds: Add[];
  removes: FileAction[];
  transactions: Transaction[];
  domains: Domain[];
  sidecars: string[];
  protocol?: Protocol;
  metadata?: Metadata;
  commitInfo?: JsonObject;
  /** Whether it has a commitInfo that is no object. */
  hasMistypedInfo?: boolean;
  /** Whether the commitInfo is the file's first action. */
  opensWithInfo?: boolean;
  /** The paths of the `cdc` actions. */
  changeFiles: string[];
  /** The kinds of action of which it may have one, and has several that differ. */
  contested?: string[];
}

export function noActions(): Actions {
  return { adds: [], removes: [], transactions: [], domains: [], sidecars: [], changeFiles: [] };
}

function checked<T>(schema: z.ZodType<T>, kind: string, body: Json): T {
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  throw new Error(
    `its ${kind} action has no valid ${result.error.issues[0]?.path.join('.') || 'content'}`,
  );
}

const defaulted = new WeakMap<Metadata, string[]>();

function toMetadata(body: Json): Metadata {
  const parsed = checked(metadata, 'metaData', body);
  const absent = ['partitionColumns', 'configuration'].filter((key) => !member(body, key));
  const given = member(body, 'configuration');
  for (const [key, value] of Object.entries(isJsonObject(given) ? given : {}))
    if (value === null) absent.push(`value for the property ${key}`);
  defaulted.set(parsed, absent);
  return parsed;
}

/** The required fields that the logged action lacks, and that parsing gave their defaults. */
export function absentFields(parsed: Metadata): string[] {
  return defaulted.get(parsed) ?? [];
}

function replacing<T>(actions: Actions, kind: string, earlier: T | undefined, later: T): T {
  if (earlier && !isDeepStrictEqual(earlier, later)) (actions.contested ??= []).push(kind);
  return later;
}

function isVector(value: Json): boolean {
  return (
    isJsonObject(value) &&
    typeof value.storageType === 'string' &&
    typeof value.pathOrInlineDv === 'string' &&
    Number.isSafeInteger(value.sizeInBytes) &&
    Number.isSafeInteger(value.cardinality) &&
    Number.isSafeInteger(value.offset ?? 0)
  );
}

function invalid(kind: string, path: string, part: string): Error {
  return new Error(`its ${kind} action for ${path} has no valid ${part}`);
}

/** Checked by hand, because there can be millions. */
export function toFileAction(kind: string, body: Json): FileAction {
  if (!isJsonObject(body) || typeof body.path !== 'string' || body.path === '') {
    throw new Error(`one of its ${kind} actions has no path`);
  }
  const { path, size, deletionVector = null, partitionValues = null, stats } = body;
  if (!Number.isSafeInteger(kind === 'add' ? size : (size ?? 0))) throw invalid(kind, path, 'size');
  if (deletionVector !== null && !isVector(deletionVector))
    throw invalid(kind, path, 'deletion vector');
  if (partitionValues !== null && !isJsonObject(partitionValues))
    throw invalid(kind, path, 'partition values');
  if (typeof (stats ?? '') !== 'string') throw invalid(kind, path, 'statistics');
  return body as FileAction;
}

export function toAdd(body: Json): Add {
  return toFileAction('add', body) as Add;
}

/** Throws a plain error that gives the reason. Unknown kinds are ignored, as the protocol asks. */
export function collectAction(actions: Actions, kind: string, body: Json): void {
  switch (kind) {
    case 'add':
      actions.adds.push(toAdd(body));
      break;
    case 'remove':
      actions.removes.push(toFileAction(kind, body));
      break;
    case 'txn':
      actions.transactions.push(checked(transaction, kind, body));
      break;
    case 'domainMetadata':
      actions.domains.push(checked(domain, kind, body));
      break;
    case 'sidecar':
      actions.sidecars.push(checked(sidecar, kind, body).path);
      break;
    case 'protocol':
      actions.protocol = replacing(actions, kind, actions.protocol, checked(protocol, kind, body));
      break;
    case 'metaData':
      actions.metadata = replacing(actions, kind, actions.metadata, toMetadata(body));
      break;
    case 'cdc':
      if (isJsonObject(body) && typeof body.path === 'string') actions.changeFiles.push(body.path);
      break;
    case 'commitInfo':
      if (isJsonObject(body)) actions.commitInfo ??= body;
      else if (body !== null) actions.hasMistypedInfo = true;
  }
}

const PIECE_BYTES = 2 ** 20;
const NEWLINE = 0x0a;
const UTF8 = new TextDecoder('utf-8', { fatal: true });

/** The lines, a piece of the file at a time: a whole one can be more than a string holds. */
export function* actionLines(bytes: Uint8Array): Generator<string[]> {
  for (let start = 0; start < bytes.length;) {
    const cut = start + PIECE_BYTES;
    const newline = bytes.indexOf(NEWLINE, cut);
    const end = newline < 0 ? bytes.length : newline;
    if (end > cut) requireWithin('lineLength', end - bytes.lastIndexOf(NEWLINE, cut) - 1);
    yield UTF8.decode(bytes.subarray(start, end)).split('\n');
    start = end + 1;
  }
}

function parseLine(line: string, number: number): JsonObject {
  try {
    const value = parseJson(line);
    if (isJsonObject(value)) return value;
  } catch (error) {
    if (error instanceof PastLimit) throw error;
  }
  throw new Error(`line ${number} is cut short or is not JSON`);
}

/** Parses the actions, and yields after each piece of the file. */
function* collectActions(actions: Actions, bytes: Uint8Array): Generator<void> {
  let number = 0;
  for (const lines of actionLines(bytes)) {
    if (number > 0) yield;
    for (const line of lines) {
      number += 1;
      if (line.trim() === '') continue;
      for (const [kind, body] of Object.entries(parseLine(line, number))) {
        if (body !== null && body !== undefined) collectAction(actions, kind, body);
      }
      actions.opensWithInfo ??= actions.commitInfo !== undefined;
    }
  }
  if (actions.opensWithInfo === undefined) throw new Error('it is empty');
}

/** Throws a plain error that gives the reason, or `PastLimit`. */
export function parseActions(bytes: Uint8Array): Actions {
  const actions = noActions();
  Array.from(collectActions(actions, bytes));
  return actions;
}

/** The same, with pauses for other work. */
export async function parseActionsGradually(bytes: Uint8Array, task: Task): Promise<Actions> {
  const actions = noActions();
  const pieces = collectActions(actions, bytes);
  while (!pieces.next().done) await pause(task);
  return actions;
}

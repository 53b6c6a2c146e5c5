import { hasCode, orElse } from '../../../contract/errors';
import { FRAME_BYTES, unframe } from '../../codecs/roaring';
import { countPositions } from '../../codecs/roaring-reader';
import type { Session } from '../../duckdb/session';
import { readFooter } from '../../scan/footer';
import { groupBySchema, type ParquetNode } from '../../scan/parquet-schema';
import { isAbsolute, join, parentOf } from '../../storage/locations';
import { eachChild, isTableInside } from '../../storage/walk';
import { groupsByKey } from '../../util/collections';
import { mapBounded } from '../../util/concurrency';
import { orUndefined } from '../../util/or-undefined';
import { vectorLocation } from '../deletion-vectors';
import type { FileEntry } from '../invariants/files';
import type { Add, VectorDescriptor } from '../log/actions';
import { actionFileName } from '../log/paths';
import type { LogState } from '../log/state';
import { recordCount } from '../statistics';
import type { LogSurvey } from './survey';

/** Beyond this, only a deep check reads the vectors. */
const VECTORS_TO_READ = 200;
const MAGIC_BYTES = 4;
/** More files than this are not looked up by name: all are gone through again. */
export const MOST_SUSPECTS = 10_000;

/** What storage, and the other files, show about one live file. */
export type FileFacts = Omit<FileEntry, 'definition' | 'add'>;

/** A refusal by storage says nothing about the log. The checks of the data files report it. */
function unlessRefused(error: unknown): undefined {
  if (!hasCode(error, 'not-found', 'access-denied', 'storage-failed', 'outside-roots')) throw error;
  return undefined;
}

/** Undefined if the data file's footer cannot be read. */
async function fromFooter<T>(
  survey: LogSurvey,
  add: Add,
  read: (session: Session, path: string) => Promise<T>,
): Promise<T | undefined> {
  const { storage, database } = survey.context;
  const path = await storage.localPath(survey.locationOf(add)).catch(unlessRefused);
  if (path === undefined) return undefined;
  return database
    .withSession(survey.examineOptions.task, (session) => read(session, path))
    .catch(orElse(undefined, 'query-failed', 'broken-table', 'unsupported'));
}

export function countRows(survey: LogSurvey, add: Add): Promise<number | undefined> {
  return fromFooter(
    survey,
    add,
    async (session, path) => (await readFooter(session, path, { offset: 0, limit: 0 })).rows,
  );
}

export function namesByFieldId(
  survey: LogSurvey,
  add: Add,
): Promise<Map<number, string> | undefined> {
  const named = ({ id, name, children }: ParquetNode): [number, string][] => [
    ...(id === null ? [] : [[id, name] as [number, string]]),
    ...children.flatMap(named),
  ];
  return fromFooter(survey, add, async (session, path) => {
    const groups = await groupBySchema(session, [path]);
    return new Map(groups.flatMap(({ root }) => root.children.flatMap(named)));
  });
}

/** The descriptor as the stored vector has it. Undefined unless a whole vector lies there. */
async function measured(
  survey: LogSurvey,
  vector: VectorDescriptor,
): Promise<VectorDescriptor | undefined> {
  const { storage } = survey.context;
  const location = orUndefined(() => vectorLocation(survey.log.root, vector)) ?? null;
  const offset = vector.offset ?? 1;
  if (location === null || offset < 0) return undefined;
  const size = (await storage.stat(location))?.size ?? 0;
  if (size < offset + FRAME_BYTES) return undefined;
  const sizeInBytes = Buffer.from(
    await storage.read(location, { offset, length: 4 }),
  ).readUInt32BE();
  if (size < offset + sizeInBytes + FRAME_BYTES) return undefined;
  const frame = await storage.read(location, { offset, length: sizeInBytes + FRAME_BYTES });
  const cardinality = orUndefined(() =>
    countPositions(Buffer.from(unframe(frame).subarray(MAGIC_BYTES))),
  );
  // With both wrong, the offset more likely names the vector of another file.
  const isOther = sizeInBytes !== vector.sizeInBytes && cardinality !== vector.cardinality;
  return cardinality === undefined || isOther
    ? undefined
    : { ...vector, offset, sizeInBytes, cardinality };
}

/** Gathers, in one pass over the live files, the few whose invariants take more than their `add`. */
export class FileRelations {
  readonly #escaped: Add[] = [];
  readonly #marked: Add[] = [];
  readonly #rowIds: { key: string; path: string; first: number; rows: number }[] = [];
  readonly #facts = new Map<string, FileFacts>();

  constructor(private readonly survey: LogSurvey) {}

  note(add: Add): void {
    const { path, deletionVector, baseRowId: first } = add;
    if (path.includes('%') && !isAbsolute(path))
      this.#escaped.push({ path, deletionVector, size: 0 });
    if (deletionVector) this.#marked.push({ path, deletionVector, size: 0 });
    if (typeof first === 'number')
      this.#rowIds.push({ key: this.survey.keyOf(add), path, first, rows: recordCount(add) ?? 1 });
  }

  /** By the key of the file. */
  async facts(state: LogState): Promise<Map<string, FileFacts>> {
    await this.#findLiteralPaths().catch(unlessRefused);
    await this.#findRepeats(state);
    await this.#measureVectors();
    await this.#findSharedRowIds();
    return this.#facts;
  }

  #state(key: string, facts: FileFacts): void {
    this.#facts.set(key, { ...this.#facts.get(key), ...facts });
  }

  async #findLiteralPaths(): Promise<void> {
    if (this.#escaped.length === 0) return;
    const { survey } = this;
    const { root } = survey.log;
    const literal = (add: Add) => join(root, add.path);
    // Every path may be escaped, so the listing is kept only if one turns out to be literal.
    const folders = new Set<string>();
    for (const add of this.#escaped) folders.add(parentOf(literal(add)));
    const found = new Set<string>();
    const { task } = survey.examineOptions;
    await eachChild(survey.context.storage, root, task, isTableInside(root), ({ location }) => {
      if (location.includes('%') && folders.has(parentOf(location))) found.add(location);
    });
    const suspects = this.#escaped.filter((add) => found.has(literal(add)));
    if (suspects.length === 0) return;
    const present = new Set((await survey.children()).map(({ location }) => location));
    for (const add of suspects) {
      if (!present.has(survey.locationOf(add)))
        this.#state(survey.keyOf(add), { isAtLiteralPath: true });
    }
  }

  /** A checkpoint has no order, but a file's later vector holds the rows of its earlier ones. */
  async #findRepeats(state: LogState): Promise<void> {
    const { survey } = this;
    const byLocation = groupsByKey(this.#marked, (add) => survey.locationOf(add));
    if (byLocation.size === 0) return;
    const names =
      byLocation.size <= MOST_SUSPECTS ? new Set(this.#marked.map(actionFileName)) : undefined;
    for await (const batch of state.adds(survey.examineOptions.task, names))
      for (const add of batch)
        if (!add.deletionVector) byLocation.get(survey.locationOf(add))?.push(add);
    const logged = new Map(
      survey
        .commitsInOrder()
        .flatMap(([version, { adds }]) => adds.map((add) => [survey.keyOf(add), version] as const)),
    );
    const versionOf = (add: Add) => logged.get(survey.keyOf(add)) ?? -1;
    const deleted = (add: Add) => add.deletionVector?.cardinality ?? 0;
    for (const entries of byLocation.values()) {
      entries.sort(
        (left, right) => versionOf(left) - versionOf(right) || deleted(left) - deleted(right),
      );
      for (const add of entries.slice(0, -1))
        this.#state(survey.keyOf(add), { hasNewerEntry: true });
    }
  }

  async #measureVectors(): Promise<void> {
    const { survey } = this;
    const { deep, task } = survey.examineOptions;
    const readsAll = deep || this.#marked.length <= VECTORS_TO_READ;
    await mapBounded(this.#marked, async (add) => {
      task.signal.throwIfAborted();
      const vector = add.deletionVector;
      if (!vector || (!readsAll && typeof vector.offset === 'number')) return;
      const trueVector = await measured(survey, vector).catch(unlessRefused);
      const parts = ['offset', 'sizeInBytes', 'cardinality'] as const;
      if (trueVector && parts.some((part) => trueVector[part] !== vector[part]))
        this.#state(survey.keyOf(add), { trueVector });
    });
  }

  async #findSharedRowIds(): Promise<void> {
    const [first, ...others] = this.#rowIds.sort((left, right) => left.first - right.first);
    let earlier = first;
    for (const file of others) {
      if (earlier && earlier.path !== file.path && file.first < earlier.first + earlier.rows) {
        // A row count that is recorded too high only seems to overlap.
        earlier.rows = (await countRows(this.survey, { path: earlier.path, size: 0 })) ?? 1;
        if (file.first < earlier.first + earlier.rows) {
          this.#state(file.key, { sharesRowIdsWith: earlier.path });
          continue;
        }
      }
      earlier = file;
    }
  }
}

import { parseJson } from '../../codecs/json';
import type { EngineContext } from '../../context';
import type { Session } from '../../duckdb/session';
import { join } from '../../storage/locations';
import type { Entry } from '../../storage/storage';
import { mapBounded } from '../../util/concurrency';
import type { Task } from '../../util/task';
import {
  collectAction,
  noActions,
  parseActions,
  toFileAction,
  type Actions,
  type Add,
  type FileAction,
} from './actions';
import { AddColumns, IS_ADD, PATH, PLACE } from './add-columns';
import { CheckpointAdds } from './checkpoint-adds';
import {
  actionJson,
  actionStruct,
  CheckpointSource,
  membersOf,
  type Members,
  type Part,
} from './checkpoint-source';
import { hasOpposite, lackedFields } from './checkpoint-faults';
import type { CheckpointFiles } from './listing';
import type { LogFiles } from './log-files';
import { resolvePath } from './paths';

const STATE_COLUMNS = ['protocol', 'metaData', 'txn', 'domainMetadata', 'sidecar'];

/** The Parquet files that hold a checkpoint's file actions. */
interface Body {
  source: CheckpointSource;
  columns: Members;
}

async function readState(session: Session, from: string, columns: Members): Promise<Actions> {
  const actions = noActions();
  const kinds = STATE_COLUMNS.filter((kind) => columns.has(kind));
  if (kinds.length === 0) return actions;
  // A scan for each kind, since DuckDB reads a row group on one thread.
  const scans = kinds.map(
    (kind) => `SELECT '${kind}', to_json(${kind}) FROM ${from} WHERE ${kind} IS NOT NULL`,
  );
  for (const [kind, body] of await session.rows(scans.join(' UNION ALL ')))
    collectAction(actions, String(kind), parseJson(String(body)));
  return actions;
}

/** Reads every path, so that a corrupt checkpoint fails now and an older one is used instead. */
async function surveyAdds({ source, columns }: Body, task: Task): Promise<CheckpointAdds | null> {
  const members = membersOf(columns.get('add'));
  if (members.size === 0) return null;
  const rows = await source.query(task, (session, from) =>
    session.rows(`
      SELECT count(*), min(${PLACE}), max(${PLACE}) FROM ${from} WHERE ${IS_ADD}
      GROUP BY file_index ORDER BY file_index`),
  );
  return new CheckpointAdds(
    source,
    new AddColumns(members),
    rows.reduce((total, [count]) => total + Number(count), 0),
    rows.map(([, first, last]) => [Number(first), Number(last)]),
  );
}

async function openBody(
  { storage }: EngineContext,
  source: CheckpointSource,
  task: Task,
): Promise<Body> {
  // Reading through storage first distinguishes a file that cannot be reached from one that is
  // truncated.
  await source.guarded(() =>
    mapBounded(source.parts, async ({ location, entry }) => {
      if (entry) await storage.localPath(location, { entry });
      else await storage.read(location, { offset: 0, length: 1 });
    }),
  );
  const columns = await source.query(task, (session, from) => session.columns(`FROM ${from}`));
  return { source, columns };
}

/** A checkpoint's files stay in Parquet, and are queried when needed. The rest is in memory. */
export class Checkpoint {
  #counts: { actions: number; files: number } | undefined;
  #lacked: string[] | undefined;

  private constructor(
    readonly version: number,
    /** The names of the checkpoint's own files, without sidecars. */
    readonly names: string[],
    /** The checkpoint's own files, then its sidecars. */
    readonly locations: string[],
    /** Everything but the file actions that lie in Parquet. */
    readonly actions: Actions,
    readonly stored: CheckpointAdds | null,
    private readonly body: Body | null,
  ) {}

  /** `expectedFiles` is what `_last_checkpoint` says that this version holds. */
  static async load(
    { context, folder: logFolder }: LogFiles,
    { version, names, entries }: CheckpointFiles & { entries?: Map<string, Entry> },
    task: Task,
    expectedFiles = 0,
  ): Promise<Checkpoint> {
    const own = names.map((name): Part => ({
      location: join(logFolder, name),
      entry: entries?.get(name),
    }));
    const head = new CheckpointSource(context, version, own);
    const json = own.find(({ location }) => location.endsWith('.json'));
    let body = json ? null : await openBody(context, head, task);
    const columns = body?.columns ?? new Map<string, never>();
    const [actions, ownAdds] = await Promise.all([
      json
        ? head.guarded(async () => parseActions(await context.storage.read(json.location)))
        : head.query(task, (session, from) => readState(session, from, columns)),
      body && surveyAdds(body, task),
    ]);
    return head.guarded(async () => {
      if (!actions.protocol || !actions.metadata)
        throw new Error('it lacks the protocol or the metadata');
      const sidecars = actions.sidecars.map((path) => ({
        location: resolvePath(join(logFolder, '_sidecars'), path),
      }));
      let stored = ownAdds;
      if (sidecars.length > 0) {
        const parts = [...(json ? [] : own), ...sidecars];
        body = await openBody(context, new CheckpointSource(context, version, parts), task);
        stored = await surveyAdds(body, task);
      }
      const files = (stored?.count ?? 0) + actions.adds.length;
      if (files < expectedFiles) {
        throw new Error(
          `it lists ${files} data files, where _last_checkpoint records ${expectedFiles}`,
        );
      }
      const locations = [...own, ...sidecars].map(({ location }) => location);
      return new Checkpoint(version, names, locations, actions, stored, body);
    });
  }

  /** The columns of the Parquet files that hold the checkpoint's file actions. */
  get columns(): Members | undefined {
    return this.body?.columns;
  }

  /** The `add` actions in Parquet, in file order. `names` narrows them, but may admit extras. */
  async *adds(task: Task, names?: Set<string>): AsyncGenerator<Add[]> {
    if (!this.stored) return;
    if (names) yield (await this.stored.named(names, task)).map(({ add }) => add);
    else yield* this.stored.all(task);
  }

  /** The tombstones that lie in Parquet. One for a file that the checkpoint has as live is void. */
  async *removes(task: Task): AsyncGenerator<FileAction[]> {
    const members = membersOf(this.body?.columns.get('remove'));
    if (!this.body || members.size === 0) return;
    const { source, columns } = this.body;
    yield* source.stream(
      task,
      (from) => `
        SELECT ${actionJson('remove', members)} FROM ${from}
        WHERE "remove".path IS NOT NULL AND NOT ${hasOpposite('remove', from, columns)}`,
      ([json]) => toFileAction('remove', parseJson(String(json))),
    );
  }

  /** Counts by decoding every row, since a footer can be whole where a page is not. */
  async counts(task: Task): Promise<{ actions: number; files: number }> {
    const { adds, removes, transactions, domains } = this.actions;
    const isJson = this.names.some((name) => name.endsWith('.json'));
    const inJson = isJson
      ? adds.length + removes.length + transactions.length + domains.length + 2
      : 0;
    if (!this.body) return { actions: inJson, files: adds.length };
    const { source, columns } = this.body;
    return (this.#counts ??= await source.query(task, async (session, from) => {
      const digests = ['add', 'remove'].flatMap((kind) => {
        const members = membersOf(columns.get(kind));
        return members.size > 0 ? [`, max(hash(${actionStruct(kind, members)}))`] : [];
      });
      const files = this.stored ? `count(${PATH})` : '0';
      const [row = []] = await session.rows(
        `SELECT count(*), ${files}${digests.join('')} FROM ${from}`,
      );
      return { actions: inJson + Number(row[0]), files: adds.length + Number(row[1]) };
    }));
  }

  /**
   * The required fields that some tombstone lacks. A live file that lacks one cannot be read, so
   * that is damage.
   */
  async lackedFields(task: Task): Promise<string[]> {
    if (!this.body) return [];
    const { source, columns } = this.body;
    return (this.#lacked ??= await source.query(task, async (session, from) => {
      const fields = await lackedFields(session, from, columns);
      const vital = fields.find((field) => field.startsWith('add.'));
      if (vital) throw new Error(`one of its rows has no ${vital}`);
      return fields;
    }));
  }

  /** The paths of the live files that also have a tombstone. */
  async removedLivePaths(task: Task): Promise<string[]> {
    if (!this.body || !this.stored) return [];
    const { source, columns } = this.body;
    const rows = await source.query(task, (session, from) =>
      session.rows(`SELECT ${PATH} FROM ${from} WHERE ${hasOpposite('add', from, columns)}`),
    );
    return rows.map(([path]) => String(path));
  }

  /** A copy of this checkpoint that also lists these files. */
  with(adds: Add[]): Checkpoint {
    const actions = { ...this.actions, adds: [...this.actions.adds, ...adds] };
    const { version, names, locations, stored, body } = this;
    return new Checkpoint(version, names, locations, actions, stored, body);
  }
}

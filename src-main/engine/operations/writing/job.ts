import type { Intent } from '../../../contract/intents';
import type { Risk } from '../../../contract/plans';
import { NO_SAMPLE, type RowSample } from '../../../contract/work';
import type { Session } from '../../duckdb/session';
import type { Write, Written } from '../../model/change';
import type { StagedChange } from '../../model/commit';
import { fileKey, type DataFile } from '../../model/data-file';
import { totalsOf } from '../../model/file-sets';
import { tableReplaced } from '../../model/outcomes';
import type { Partition, WriteTarget, WrittenFile } from '../../model/writing';
import { UNATTENDED } from '../../util/task';
import { withKeptCodec } from '../../writer/kept-codec';
import { asStored } from '../../writer/parquet-files';
import { withWriter, type Discardable, type RowWriter } from '../../writer/writer';
import type { PlanningContext, Proposal } from '../plans/derivation';
import { requireAllowed } from '../requirements';
import { statedZoneName } from '../zones/check';

/** A change that writes files: all that is known when it is planned, and how to write them. */
export interface Job {
  intent: Intent;
  title: string;
  summary: string;
  change: Omit<Write, 'kind' | keyof Written>;
  expected: {
    files: number;
    readBytes: number;
    writeBytes: number;
    /** The partitions that new rows go to, if known. */
    partitions?: Partition[];
    /** Files of `change.remove` that stay in the table with more rows marked as deleted. */
    marked?: DataFile[];
  };
  sample?: RowSample;
  risks?: Risk[];
  /** What else decides the rows that are written, such as a digest of each source file. */
  fingerprint?: string[];
  /** A bounded session that is still open from planning, and in which `write` must run. */
  session?: Session;
  /** Runs only when the plan is applied. */
  write(writer: RowWriter): Promise<void>;
}

export async function targetOf(
  { table, base, task, zone }: Omit<PlanningContext, 'files'>,
  { alteration, operation }: Pick<Write, 'alteration' | 'operation'>,
): Promise<WriteTarget> {
  if (alteration) return { ...(await table.targetAfter(base, alteration, task)), zone };
  return { schema: base.schema, layout: base.layout(operation), zone };
}

/** Deletes the new files again once it is certain that no commit holds them. */
function tidy(
  { table, base, branch }: Pick<PlanningContext, 'table' | 'base' | 'branch'>,
  staged: StagedChange,
  files: Discardable,
): StagedChange {
  const isUnmoved = () =>
    table.snapshot(branch, UNATTENDED).then(
      ({ token }) => token === base.token,
      () => false,
    );
  return {
    ...staged,
    async commit(task, options) {
      try {
        const result = await staged.commit(task, options);
        if (result.outcome === 'conflicted') await files.discard();
        return result;
      } catch (error) {
        if (await isUnmoved()) await files.discard();
        throw error;
      }
    },
  };
}

/** Writes a job's files, and stages the commit that takes them in. */
export async function stageFiles(
  planning: Omit<PlanningContext, 'files'>,
  job: Pick<Job, 'change' | 'session' | 'write'> & { intent?: Intent; isSmall?: boolean },
): Promise<StagedChange> {
  const { context, base, task } = planning;
  const target = await targetOf(planning, job.change);
  const layout = await withKeptCodec(context, target.layout, base, task, job.change.remove);
  const write = (writer: RowWriter) => {
    writer.rebaseIn(job.intent && statedZoneName(job.intent));
    return job.write(writer);
  };
  const files = await withWriter(context, { ...target, layout }, task, write, job);
  try {
    // Writing can take hours. Until the commit is sent, a failure can still take the files back.
    const { tableId } = await planning.table.snapshot(undefined, task);
    if (tableId !== planning.base.tableId) throw tableReplaced(planning.table.location);
    const change: Write = { kind: 'write', ...job.change, ...files };
    const staged = await planning.table.stage(planning.base, change, task);
    task.signal.throwIfAborted();
    return tidy(planning, staged, files);
  } catch (error) {
    await files.discard();
    throw error;
  }
}

/** Plans with stand-ins for the new files, so that format rules and conflict checks apply. */
export async function proposeJob(planning: PlanningContext, job: Job): Promise<Proposal> {
  const { table, base, task } = planning;
  const { intent, title, summary, change, sample = NO_SAMPLE, risks = [], fingerprint = [] } = job;
  const { files, readBytes, writeBytes, partitions = [], marked = [] } = job.expected;
  const { counts = { added: 0, changed: 0, removed: 0 } } = change;
  const target = await targetOf(planning, change);
  if (files > 0) {
    requireAllowed(base, 'append');
    target.layout.fields.forEach(asStored);
  }
  const add = partitions.map((partition): WrittenFile => {
    const location = target.layout.newLocation(partition);
    return { location, partition, size: 0, records: 0, columns: [] };
  });
  const staged = await table.stage(base, { kind: 'write', ...change, add, marked }, task);
  const said = [...risks, ...staged.risks];
  const notes = target.layout.notes.filter(
    ({ code }) => files > 0 && !said.some((risk) => risk.code === code),
  );
  const staying = new Set(marked.map(({ location }) => location));
  const gone = totalsOf(change.remove.filter(({ location }) => !staying.has(location)));
  return {
    intent,
    title,
    lead: title,
    summary,
    staged: {
      ...staged,
      risks: [...said, ...notes],
      fingerprint: [
        JSON.stringify([base.token, counts, change.alteration?.clauses]),
        ...change.remove.map(fileKey).sort(),
        ...fingerprint,
      ],
      commit: () => Promise.reject(new Error('The files of this change have not been written.')),
    },
    flows: {
      rows: { added: counts.added, removed: counts.removed },
      files: { added: files, removed: gone.files },
      bytes: { added: files > 0 ? writeBytes : 0, removed: gone.bytes },
    },
    work: { readBytes, writeBytes, counts, sample },
    prepare: (applying) => stageFiles({ ...planning, task: applying }, job),
  };
}

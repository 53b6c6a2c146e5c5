import { z } from 'zod';
import { engineNames, grades, type RepairRecord } from '../../../contract/doctor';
import { LakewrightError, notSupported, orElse } from '../../../contract/errors';
import { reportSection, type Report, type ReportSection } from '../../../contract/report';
import { parseDocument } from '../../codecs/json';
import { OWN_FOLDER, type Problem } from '../../model/doctor';
import { join } from '../../storage/locations';
import type { Content, Storage } from '../../storage/storage';
import { mapBounded } from '../../util/concurrency';
import { rethrowPastLimit } from '../../util/limits';
import { reportMarkdown } from '../../../contract/markdown';

export const JOURNAL_FORMAT_VERSION = 1;
const ID = /^\d{8}T\d{9}Z-[\da-f]{8}$/;

/** A SHA-256; null where there is no file. */
const digest = z.string().nullable();

const journalStep = z.discriminatedUnion('kind', [
  /** `copy` names both the file's backup, in `before/`, and its replacement, in `after/`. */
  z.object({
    kind: z.literal('file'),
    path: z.string(),
    copy: z.string().regex(/^\d+-[^/\\]*$/),
    before: digest,
    after: digest,
  }),
  /** The requests are JSON text, which keeps 64-bit numbers exact. */
  z.object({
    kind: z.literal('publish'),
    summary: z.string(),
    request: z.string(),
    undo: z.string().nullable(),
  }),
]);
export type JournalStep = z.infer<typeof journalStep>;

const journalDocument = z.object({
  formatVersion: z.literal(JOURNAL_FORMAT_VERSION),
  id: z.string().regex(ID),
  title: z.string(),
  grade: z.enum(grades),
  startedAt: z.string(),
  state: z.enum(['running', 'done', 'undoing', 'undone', 'abandoned']),
  steps: z.array(journalStep),
  /** The table's token once `taken` steps had been taken, in the direction of `state`. */
  token: z.string(),
  taken: z.int().min(0),
  /** What was reviewed, shown again when the repair is resumed or undone. */
  plan: z.unknown(),
});
export type RepairJournal = z.infer<typeof journalDocument>;

const anyJournal = z.looseObject({ formatVersion: z.number() });

export const isUnfinished = ({ state }: RepairJournal) =>
  state === 'running' || state === 'undoing';

/** Sorts by time. */
export function repairId(startedAt: string, uuid: string): string {
  return `${startedAt.replace(/[-:.]/g, '')}-${uuid.slice(0, 8)}`;
}

/** The folders of a table's repairs. They lie in the table, so nothing in them is trusted. */
export class RepairJournals {
  readonly #folder: string;

  constructor(
    private readonly storage: Storage,
    root: string,
  ) {
    this.#folder = join(root, OWN_FOLDER, 'repairs');
  }

  location(id: string, ...parts: string[]): string {
    return join(this.#folder, id, ...parts);
  }

  reportLocation(id: string): string {
    return this.location(id, 'report.md');
  }

  /** Newest first. A folder without a sound journal is of a repair that never began. */
  async list(): Promise<RepairJournal[]> {
    const children = await this.storage.list(this.#folder).catch(orElse([], 'not-found'));
    const ids = children.map(({ name }) => name).filter((name) => ID.test(name));
    const journals = await mapBounded(ids.sort().reverse(), (id) => this.#read(id));
    return journals.filter((journal) => journal !== undefined);
  }

  async find(id: string): Promise<RepairJournal> {
    const journal = ID.test(id) ? await this.#read(id) : undefined;
    if (journal) return journal;
    throw new LakewrightError('not-found', `The table has no repair ${id}.`, {
      path: this.#folder,
      hint: 'Doctor lists the repairs that have been run.',
    });
  }

  save(journal: RepairJournal): Promise<void> {
    const text = `${JSON.stringify(journal, null, 2)}\n`;
    return this.put(this.location(journal.id, 'journal.json'), Buffer.from(text));
  }

  /** Empty if it has been deleted. */
  async report(id: string): Promise<Report> {
    const path = this.reportLocation(id);
    const markdown = (await this.#text(path)) ?? '';
    const sections = await this.#document(id, 'report.json', z.array(reportSection));
    const isSame = sections !== undefined && reportMarkdown(sections) === markdown;
    return { path, markdown, sections: isSame ? sections : null };
  }

  async appendReport(id: string, added: ReportSection[]): Promise<void> {
    const { path, markdown, sections } = await this.report(id);
    await this.put(path, Buffer.from(reportMarkdown(added, markdown)));
    const json = JSON.stringify([...(sections ?? []), ...added]);
    await this.put(this.location(id, 'report.json'), Buffer.from(json));
  }

  async put(location: string, content: Content): Promise<void> {
    if ((await this.storage.write(location, content, 'replace')) === 'written') return;
    throw new LakewrightError('storage-failed', `Could not write ${location}.`, {
      path: location,
      hint: 'Check the storage, and try again.',
    });
  }

  async #read(id: string): Promise<RepairJournal | undefined> {
    const document = await this.#document(id, 'journal.json', anyJournal);
    if (document && document.formatVersion > JOURNAL_FORMAT_VERSION) {
      throw notSupported(
        `The journal of repair ${id} has format ${document.formatVersion}, from a newer Lakewright. This one cannot tell whether that repair was finished.`,
        'Nothing was changed. Use the newer release for this table.',
        { path: this.location(id, 'journal.json') },
      );
    }
    const journal = journalDocument.safeParse(document).data;
    return journal?.id === id ? journal : undefined;
  }

  async #document<T>(id: string, name: string, shape: z.ZodType<T>): Promise<T | undefined> {
    const text = await this.#text(this.location(id, name));
    try {
      return shape.safeParse(parseDocument(text ?? '')).data;
    } catch (error) {
      rethrowPastLimit(error, 'repair journal', this.location(id));
      return undefined;
    }
  }

  async #text(location: string): Promise<string | undefined> {
    const bytes = await this.storage.read(location).catch(orElse(undefined, 'not-found'));
    return bytes && new TextDecoder().decode(bytes);
  }
}

/** What the journals have against undoing a repair, if anything. `all` are newest first. */
export function journalUndoRefusal(
  journal: RepairJournal,
  all: RepairJournal[],
  token: string,
): string | null {
  if (journal.state === 'undone') return 'it has been undone already';
  if (journal.state === 'running') return 'it was interrupted, and must be finished first';
  if (journal.state === 'abandoned') return 'it was overtaken by another writer';
  if (all.find(({ state }) => state !== 'undone')?.id !== journal.id)
    return 'a later repair builds on it';
  if (journal.token !== token) return 'the table has been committed to since';
  const isFinal = journal.steps.some((step) => step.kind === 'publish' && step.undo === null);
  return isFinal ? 'its commit cannot be taken back' : null;
}

/** `refusal` is why it cannot be undone, as a clause. */
export function toRecord(
  journals: RepairJournals,
  journal: RepairJournal,
  refusal: string | null,
): RepairRecord {
  const { id, title, grade, startedAt, state } = journal;
  return {
    id,
    title,
    grade,
    startedAt,
    state: state === 'running' || state === 'undoing' ? 'interrupted' : state,
    canUndo: refusal === null,
    ...(refusal !== null && { undoRefusal: `This repair cannot be undone: ${refusal}.` }),
    report: journals.reportLocation(id),
  };
}

/** The finding for a repair that a crash cut short. */
export function interruption(journals: RepairJournals, all: RepairJournal[]): Problem[] {
  const journal = all.find(isUnfinished);
  if (!journal) return [];
  const isUndo = journal.state === 'undoing';
  return [
    {
      code: 'repair-interrupted',
      severity: 'damage',
      title: isUndo ? 'Undoing a repair was interrupted' : 'A repair was interrupted',
      location: journals.location(journal.id, 'journal.json'),
      evidence: [`The repair began at ${journal.startedAt}, and its journal records no end.`],
      fix: { grade: isUndo ? 'lossless' : journal.grade, summary: 'Take its remaining steps.' },
      affects: [{ engines: [...engineNames], effect: 'May see the table half repaired.' }],
      hint: 'It may still be running elsewhere.',
    },
  ];
}

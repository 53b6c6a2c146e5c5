import { invalidInput, LakewrightError, notSupported } from '../../../contract/errors';
import type {
  MigrationFinding,
  MigrationReview,
  MigrationScript,
} from '../../../contract/migrations';
import type { SchemaEdit } from '../../../contract/schema-edits';
import type { TableEntry } from '../../../contract/tables';
import { decodeUserText } from '../../codecs/user-text';
import {
  lineAt,
  splitStatements,
  withPlainLineEnds,
  type ScriptStatement,
} from '../../expression/syntax/script';
import { parseStatement } from '../../expression/syntax/statements';
import { unreadable } from '../../sources/file';
import { baseName, toLocation } from '../../storage/locations';
import type { Storage } from '../../storage/storage';
import { requireWithin } from '../../util/limits';
import { refusalIn } from '../lake/scope';
import { Directives } from './directives';
import { blocking } from './findings';
import { requireNoRecord } from './records';
import type { LakeNames } from './table-names';

export interface ReadStatement extends ScriptStatement {
  entry: TableEntry | null;
  edits: SchemaEdit[];
  /** Why it cannot be judged. */
  fault: MigrationFinding | null;
}

export async function loadScript(
  storage: Storage,
  script: MigrationScript,
): Promise<MigrationReview['script']> {
  if (script.kind === 'text')
    return { name: script.name, path: null, text: withPlainLineEnds(script.text) };
  const location = toLocation(script.path);
  const file = { name: baseName(location), location };
  const entry = await storage.stat(location);
  if (entry?.kind === 'folder') throw unreadable(file, 'it is a folder', 'Name one file in it.');
  requireWithin('documentBytes', entry?.size ?? 0, `The file ${location}`);
  const text = withPlainLineEnds(decodeUserText(await storage.read(location)));
  if (text.trim() === '')
    throw unreadable(file, 'it is empty', 'If it is meant to be, put a comment in it.');
  if (text.includes('\0')) {
    const line = lineAt({ text, line: 1 }, text.indexOf('\0'));
    throw unreadable(file, `line ${line} has a NUL character`, 'Save it as plain text, in UTF-8.');
  }
  return { name: file.name, path: location, text };
}

/** Reads statements in order, with what the earlier ones have set. */
class ScriptReader {
  #catalog: string[] = [];
  #namespace: string[] = [];
  #hasVariables = true;
  /** The catalog that the script first put in front of each table's name. */
  readonly #catalogs = new Map<TableEntry, string>();

  constructor(
    private readonly names: LakeNames,
    private readonly directives: Directives,
  ) {}

  async read(written: ScriptStatement): Promise<ReadStatement> {
    const read: ReadStatement = { ...written, entry: null, edits: [], fault: null };
    try {
      this.#requireLiteral(written);
      const statement = parseStatement(written.code);
      if (statement.kind === 'no-variables') this.#hasVariables = false;
      else if (statement.kind === 'use') this.#use(statement.level, statement.name);
      else {
        read.entry = await this.#find(statement.table);
        read.edits = statement.edits();
        requireNoRecord(read.edits);
      }
    } catch (error) {
      const fault = refusalIn(error);
      const rule =
        fault.code === 'invalid-expression'
          ? 'syntax-error'
          : fault.code === 'unsupported'
            ? 'unsupported-statement'
            : 'unknown-table';
      const table = read.entry && this.names.nameOf(read.entry);
      read.fault = blocking(rule, { line: lineAt(written, fault.position ?? 0), table }, fault);
    }
    return read;
  }

  /** Refuses a statement whose text is not what its author meant to run. */
  #requireLiteral({ code, line }: ScriptStatement): void {
    this.directives.requireRuns(line);
    const variable = this.#hasVariables ? /\$\{[^}\n]{0,200}\}/.exec(code) : null;
    if (variable) {
      throw notSupported(
        `The value of ${variable[0]} is not known.`,
        'Fill it in first. To keep it as text, start with SET spark.sql.variable.substitute = false.',
        { position: variable.index },
      );
    }
    const position = code.indexOf('\ufffd');
    if (position < 0) return;
    const hint = 'Save the file as UTF-8.';
    throw new LakewrightError('invalid-expression', 'This text is not UTF-8.', { hint, position });
  }

  #use(level: 'catalog' | 'namespace', name: string[]): void {
    if (level === 'catalog') [this.#catalog, this.#namespace] = [name, ['default']];
    else if (name.length === 1) this.#namespace = name;
    else [this.#catalog, this.#namespace] = [name.slice(0, 1), name.slice(1)];
  }

  async #find(written: string[]): Promise<TableEntry> {
    const isPath = written.at(-1)?.includes('/');
    const above = [this.#catalog, ...(written.length === 1 ? [this.#namespace] : [])].flat();
    const name = isPath || written.length > 2 ? written : [...above, ...written];
    const entry = await this.names.find(name);
    if (isPath || name.length < 3) return entry;
    const catalog = name[0]?.toLowerCase() ?? '';
    const first = this.#catalogs.get(entry) ?? catalog;
    this.#catalogs.set(entry, first);
    if (first === catalog) return entry;
    throw invalidInput(
      `The script names ${this.names.nameOf(entry)} in two catalogs, ${first} and ${catalog}, and the lake has only one such table.`,
      'Give each catalog a migration of its own.',
    );
  }
}

/** Every statement of the script, with its table and its edits or else its fault. */
export async function readScript(text: string, names: LakeNames): Promise<ReadStatement[]> {
  const reader = new ScriptReader(names, new Directives(text));
  const statements: ReadStatement[] = [];
  for (const written of splitStatements(text)) statements.push(await reader.read(written));
  return statements;
}

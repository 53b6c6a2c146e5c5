import { invalidInput, messageOf } from '../../../contract/errors';
import { showUnseen } from '../../../contract/text';
import { parseYaml, type ParsedYaml } from '../../codecs/yaml';
import { ENGINES } from '../../model/engine-facts';
import type { Side } from '../../model/engine-support';
import { nearestNames } from '../../util/nearest-names';
import {
  COMPATIBILITY,
  SCOPES,
  WAIVABLE,
  type Compatibility,
  type EngineUse,
  type Policy,
  type TableRule,
  type Waiver,
} from './policy';

type Path = (string | number)[];

const VERSION = /^v?(\d{1,9}(?:\.\d{1,9}){0,3})(?:\s+LTS)?$/i;
const SPARK_HINT =
  "Name Spark by its table library, with that library's version: delta-spark, iceberg-spark3 or iceberg-spark4.";
const QUOTING = 'Put a pattern that starts with * in "straight quotes".';
const FEATURES = [
  ...new Set(
    [...ENGINES.values()].flatMap(({ formats }) => Object.values(formats).flatMap(Object.keys)),
  ),
];
const isEmpty = (value: unknown) => value === undefined || value === null || value === '';
const quoted = (text: string) => `"${showUnseen(text, {})}"`;

/** A value in the file, which knows its line. */
class Setting {
  constructor(
    private readonly file: { path: string; lineAt: ParsedYaml['lineAt'] },
    readonly value: unknown,
    private readonly at: Path = [],
  ) {}

  get line(): number {
    return this.file.lineAt(this.at);
  }

  get #name(): string {
    const last = this.at.at(-1);
    if (last === undefined) return 'The file';
    return typeof last === 'number' ? `An entry of ${String(this.at.at(-2))}` : quoted(last);
  }

  fault(message: string, hint?: string) {
    const { path } = this.file;
    return invalidInput(`${path}, line ${this.line}: ${message}`, hint, { path });
  }

  #child(key: string | number, value: unknown): Setting {
    return new Setting(this.file, value, [...this.at, key]);
  }

  /** The same place, with a part of its text. */
  part(value: unknown): Setting {
    return new Setting(this.file, value, this.at);
  }

  entries(example: string): [string, Setting][] {
    if (isEmpty(this.value)) return [];
    if (
      !(this.value instanceof Map) ||
      [...this.value.keys()].some((key) => typeof key !== 'string')
    )
      throw this.fault(`${this.#name} must hold keys with values.`, `For example: ${example}`);
    return [...(this.value as Map<string, unknown>)].map(([key, value]) => [
      key,
      this.#child(key, value),
    ]);
  }

  fields<Key extends string>(keys: readonly Key[], example: string) {
    const entries = this.entries(example);
    for (const [key, setting] of entries)
      if (!keys.includes(key as Key)) throw setting.unknown('key', key, keys);
    return Object.fromEntries(entries) as Partial<Record<Key, Setting>>;
  }

  /** One item may stand for a list of one. */
  items(): Setting[] {
    if (isEmpty(this.value)) return [];
    if (!Array.isArray(this.value)) return [this];
    return this.value.map((item, index) => this.#child(index, item));
  }

  text(): string {
    if (typeof this.value === 'string' && this.value.trim() !== '') return this.value.trim();
    const isBlank = isEmpty(this.value) || typeof this.value === 'string';
    throw this.fault(`${this.#name} ${isBlank ? 'has no value' : 'must be one piece of text'}.`);
  }

  pattern(): string {
    const text = this.text();
    if (!/[‘’“”`\p{Cf}\u00a0]/u.test(text)) return text;
    const hint = 'Type it again, bare or in "straight quotes".';
    throw this.fault(`${quoted(text)} has a quotation mark or an unseen character in it.`, hint);
  }

  oneOf(noun: string, names: readonly string[]): string {
    const text = this.text();
    const found = names.find((name) => name.toLowerCase() === text.toLowerCase());
    if (found) return found;
    throw this.unknown(noun, text, names);
  }

  unknown(noun: string, text: string, names: readonly string[]) {
    const [nearest] = nearestNames(text, [...names]);
    const hint = `Did you mean ${nearest}? The choices are ${names.join(', ')}.`;
    const isSpark = noun === 'engine' && /spark/i.test(text);
    return this.fault(`There is no ${noun} ${quoted(text)}.`, isSpark ? SPARK_HINT : hint);
  }
}

const compatibilityOf = (setting?: Setting) =>
  setting?.oneOf('compatibility', Object.keys(COMPATIBILITY)) as Compatibility | undefined;

/** `trino 440`, or `{ engine: trino, version: 440 }`. */
function engineOf(setting: Setting, side: Side): EngineUse {
  const [, name, rest] =
    typeof setting.value === 'string' ? (/^(\S+)\s*(.*)$/s.exec(setting.text()) ?? []) : [];
  const fields = name
    ? { engine: setting.part(name), version: rest ? setting.part(rest) : undefined }
    : setting.fields(['engine', 'version'], 'trino 440');
  const engine = fields.engine?.oneOf('engine', [...ENGINES.keys()]) ?? '';
  const facts = ENGINES.get(engine);
  if (!facts) throw setting.fault('This entry names no engine.', 'For example: trino 440');
  const written = fields.version?.text();
  const isKnown = Object.values(facts.formats).some((known) => Object.keys(known).length > 0);
  if (!isKnown) return { engine, facts, version: null, side };
  const version = VERSION.exec(written ?? '')?.[1];
  if (version) return { engine, facts, version, side };
  throw (fields.version ?? setting).fault(
    written ? `${quoted(written)} is not a version.` : `${engine} has no version.`,
    'Give the oldest version in use, in digits and dots, and one engine to an entry.',
  );
}

function tableRuleOf([pattern, setting]: [string, Setting]): TableRule {
  const fields = setting.fields(['compatibility', 'readers', 'writers'], 'readers: [trino 440]');
  return {
    pattern: setting.part(pattern).pattern(),
    line: setting.line,
    compatibility: compatibilityOf(fields.compatibility),
    engines: (['readers', 'writers'] as const).flatMap(
      (side) => fields[side]?.items().map((item) => engineOf(item, side)) ?? [],
    ),
  };
}

function waiverOf(setting: Setting): Waiver {
  const fields = setting.fields(['rule', 'reason', ...SCOPES], 'rule: column-dropped');
  const rule = fields.rule?.oneOf('waivable rule', WAIVABLE);
  if (!rule)
    throw setting.fault('This waiver names no rule.', 'Add one, as in rule: column-dropped');
  if (isEmpty(fields.reason?.value))
    throw setting.fault(
      `The waiver of ${rule} has no reason.`,
      'Add reason: and say why it is safe.',
    );
  return {
    rule,
    reason: fields.reason?.text() ?? '',
    table: fields.table?.pattern(),
    column: fields.column?.pattern(),
    engine: fields.engine?.oneOf('engine', [...ENGINES.keys()]),
    feature: fields.feature?.oneOf('feature', FEATURES),
    query: fields.query?.pattern(),
    migration: fields.migration?.pattern(),
  };
}

export async function readPolicy(bytes: Uint8Array, path: string): Promise<Policy> {
  const unreadable = (fault: string) =>
    invalidInput(`${path} ${fault}.`, `Save it as UTF-8, and indent with spaces. ${QUOTING}`, {
      path,
    });
  const { document, lineAt } = await parseYaml(bytes, unreadable);
  let value: unknown;
  try {
    value = document.toJS({ mapAsMap: true });
  } catch (error) {
    throw unreadable(`has an alias that cannot be followed: ${messageOf(error)}`);
  }
  if (isEmpty(value))
    throw invalidInput(`${path} sets nothing.`, 'Start it with compatibility: full', { path });
  const fields = new Setting({ path, lineAt }, value).fields(
    ['compatibility', 'tables', 'waivers'],
    'compatibility: full',
  );
  return {
    path,
    compatibility: compatibilityOf(fields.compatibility) ?? 'full',
    tables: fields.tables?.entries('shop.*: { readers: [trino 440] }').map(tableRuleOf) ?? [],
    waivers: fields.waivers?.items().map(waiverOf) ?? [],
  };
}

import { createHash } from 'node:crypto';
import { z } from 'zod';
import { hasCode, LakewrightError, messageOf } from '../contract/errors';
import type { Settings } from '../contract/host';
import { settingsFields } from '../contract/transport/door-methods';
import { LocalStorage } from '../engine/storage/local';
import { toLocation } from '../engine/storage/locations';

const FORMAT_VERSION = 1;

const windowPlace = z.object({
  x: z.int(),
  y: z.int(),
  width: z.int().positive(),
  height: z.int().positive(),
  maximised: z.boolean(),
});
export type WindowPlace = z.infer<typeof windowPlace>;

interface Stored extends Settings {
  window: WindowPlace | null;
}

const fields = { ...settingsFields, window: windowPlace.nullable() };
const defaults: Stored = { theme: 'system', recentLakes: [], paneSizes: {}, window: null };
const storage = new LocalStorage();

/** Windows editors add byte-order marks, and PowerShell saves UTF-16. */
function parseObject(bytes: Uint8Array): Record<string, unknown> | undefined {
  const encoding = { 0xff: 'utf-16le', 0xfe: 'utf-16be' }[bytes[0] ?? 0] ?? 'utf-8';
  try {
    const json: unknown = JSON.parse(new TextDecoder(encoding, { fatal: true }).decode(bytes));
    return z.looseObject({}).safeParse(json).data;
  } catch {
    return undefined;
  }
}

/** Keeps each setting that is sound, and those that a later release added. */
function salvage(bytes: Uint8Array): { values: Stored; fault: string | null } {
  const found = parseObject(bytes);
  if (!found) return { values: defaults, fault: 'is not a JSON object' };
  const bad = Object.entries(fields)
    .filter(([name, field]) => name in found && !field.safeParse(found[name]).success)
    .map(([name]) => name);
  const sound = Object.entries(found).filter(([name]) => !bad.includes(name));
  const values = { ...defaults, ...Object.fromEntries(sound) };
  if (bad.length > 0) return { values, fault: `has a bad value for ${bad.join(' and ')}` };
  const isOurs = found.formatVersion === FORMAT_VERSION;
  return { values, fault: isOurs ? null : 'has an unknown format version' };
}

async function keepCopy(path: string, bytes: Uint8Array): Promise<string> {
  const copy = `${path}.${createHash('sha256').update(bytes).digest('hex').slice(0, 8)}.bak`;
  await storage.write(copy, bytes, 'replace');
  return copy;
}

/** The settings file. Damage never stops the app, and is never overwritten without a copy. */
export class SettingsStore {
  #saved: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly path: string,
    private values: Stored,
    /** Set where the file could not be read or copied, and so must not be replaced. */
    private readonly obstacle: LakewrightError | null = null,
  ) {}

  static async open(file: string, warn: (message: string) => void): Promise<SettingsStore> {
    const path = toLocation(file);
    try {
      const bytes = await storage.read(path);
      const { values, fault } = salvage(bytes);
      if (fault) warn(`${path} ${fault}. A copy is kept as ${await keepCopy(path, bytes)}.`);
      return new SettingsStore(path, values);
    } catch (error) {
      if (hasCode(error, 'not-found')) return new SettingsStore(path, defaults);
      const message = `Settings will not be saved. ${messageOf(error)}`;
      warn(message);
      return new SettingsStore(path, defaults, new LakewrightError('storage-failed', message));
    }
  }

  get settings(): Settings {
    const { theme, recentLakes, paneSizes } = this.values;
    return { theme, recentLakes, paneSizes };
  }

  get window(): WindowPlace | null {
    return this.values.window;
  }

  /** Takes effect at once, and resolves when it is on disk. */
  async update(change: Partial<Stored>): Promise<void> {
    this.values = { ...this.values, ...change };
    if (this.obstacle) throw this.obstacle;
    const json = JSON.stringify({ ...this.values, formatVersion: FORMAT_VERSION }, null, 2);
    const write = this.#saved.then(() =>
      storage.write(this.path, Buffer.from(`${json}\n`), 'replace'),
    );
    this.#saved = write.catch(() => undefined);
    await write;
  }

  async flush(): Promise<void> {
    await this.#saved;
  }
}

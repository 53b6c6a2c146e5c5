import { z } from 'zod';
import { LakewrightError, messageOf } from '../contract/errors';
import type { Settings } from '../contract/host';
import { settingsFields } from '../contract/transport/shell-methods';
import { notAnObject, StoredFile, type StoredContent } from '../engine/storage/stored-file';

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

/** Keeps each setting that is sound, and those that a later release added. */
function salvage(content: StoredContent): { values: Stored; fault: string | null } {
  const found = content.json;
  if (!found) return { values: defaults, fault: notAnObject(content) };
  const bad = Object.entries(fields)
    .filter(([name, field]) => name in found && !field.safeParse(found[name]).success)
    .map(([name]) => name);
  const sound = Object.entries(found).filter(([name]) => !bad.includes(name));
  const values = { ...defaults, ...Object.fromEntries(sound) };
  if (bad.length > 0) return { values, fault: `has a bad value for ${bad.join(' and ')}` };
  const isOurs = found.formatVersion === FORMAT_VERSION;
  return { values, fault: isOurs ? null : 'has an unknown format version' };
}

/** The settings file. Damage never stops the app, and is never overwritten without a copy. */
export class SettingsStore {
  #saved: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly file: StoredFile,
    private values: Stored,
    /** Set where the file is newer, or could not be read or copied, and so must not be replaced. */
    private readonly obstacle: LakewrightError | null = null,
  ) {}

  static async open(path: string, warn: (message: string) => void): Promise<SettingsStore> {
    const file = new StoredFile(path, FORMAT_VERSION);
    try {
      const content = await file.read();
      if (!content) return new SettingsStore(file, defaults);
      const { values, fault } = salvage(content);
      if (fault) warn(`${path} ${fault}. A copy is kept as ${await file.keepCopy(content)}.`);
      return new SettingsStore(file, values);
    } catch (error) {
      const message = `Settings will not be saved. ${messageOf(error)}`;
      warn(message);
      return new SettingsStore(file, defaults, new LakewrightError('storage-failed', message));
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
    const { values } = this;
    const write = this.#saved.then(() => this.file.write(values));
    this.#saved = write.catch(() => undefined);
    await write;
  }

  async flush(): Promise<void> {
    await this.#saved;
  }
}

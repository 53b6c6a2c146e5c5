import { hasCode, type LakewrightError } from '../../../contract/errors';
import type { ExamineOptions, Fix, RepairStep } from '../../model/doctor';
import { recovery } from '../../model/findings';
import { OverlayStorage } from '../../storage/overlay';
import { ManifestStore } from '../manifests/store';
import type { Services } from '../state';

/** The damage that some reading meets; null if it meets none. Storage's refusals are thrown. */
export async function damageOf(reading: () => unknown): Promise<LakewrightError | null> {
  try {
    await reading();
    return null;
  } catch (error) {
    if (hasCode(error, 'broken-table')) return error;
    throw error;
  }
}

/** For `catch`: damage becomes the fallback. */
export function damagedAs<T>(fallback: T): (error: unknown) => T {
  return (error) => {
    if (hasCode(error, 'broken-table')) return fallback;
    throw error;
  };
}

export function writeStep(location: string, content: Uint8Array): RepairStep {
  return { kind: 'write', location, content };
}

/** A remedy's `steps`, for files that are worked out already. */
export function writing(files: Iterable<[string, Uint8Array]>): () => Promise<RepairStep[]> {
  return () => Promise.resolve([...files].map((file) => writeStep(...file)));
}

/** One examination's view of storage: with caches of its own, and with the remedies so far in place. */
export class RepairOverlay {
  readonly services: Services;
  readonly #overlay: OverlayStorage;

  constructor(
    readonly real: Services,
    readonly examineOptions: ExamineOptions,
  ) {
    const storage = (this.#overlay = new OverlayStorage(real.storage, () =>
      real.database.scratchPath(),
    ));
    this.services = { ...real, storage, manifests: new ManifestStore(storage) };
  }

  async isMissing(location: string): Promise<boolean> {
    return (await this.real.storage.stat(location)) === null;
  }

  /** From now on, the examination reads these bytes there. */
  presume(location: string, bytes: Uint8Array): void {
    this.#overlay.put(location, bytes);
    this.services.manifests.forget(location);
  }

  /** Presumes the first surviving copy of a file with which `isGenuine` holds. */
  async recover(
    location: string,
    isGenuine: (bytes: Uint8Array) => Promise<boolean>,
  ): Promise<Fix | null> {
    const original = await this.examineOptions.originals.find(location, async (candidate) => {
      const bytes = await candidate.read();
      this.presume(location, bytes);
      if (await isGenuine(bytes).catch(damagedAs(false))) return true;
      this.#overlay.reset(location);
      this.services.manifests.forget(location);
      return false;
    });
    return original && recovery(location, original);
  }
}

import { hasCode, orElse, type LakewrightError } from '../../../contract/errors';
import type { ExamineOptions, Fix, RepairStep } from '../../model/doctor';
import { recovery } from '../../model/findings';
import { OverlayStorage } from '../../storage/overlay';
import { ManifestStore } from '../manifests/store';
import type { Services } from '../state';

/** Runs a read, and returns the damage that it finds, or null. Access errors are thrown. */
export async function damageOf(reading: () => unknown): Promise<LakewrightError | null> {
  try {
    await reading();
    return null;
  } catch (error) {
    if (hasCode(error, 'broken-table')) return error;
    throw error;
  }
}

export function writeStep(location: string, content: Uint8Array): RepairStep {
  return { kind: 'write', location, content };
}

/** A fix's `steps`, for files that are worked out already. */
export function writing(files: Iterable<[string, Uint8Array]>): () => Promise<RepairStep[]> {
  return () => Promise.resolve([...files].map((file) => writeStep(...file)));
}

/** Storage as one examination sees it: with its own caches, and the fixes so far applied. */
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

  /** Makes the rest of the examination read these bytes at this location. */
  put(location: string, bytes: Uint8Array): void {
    this.#overlay.put(location, bytes);
    this.services.manifests.forget(location);
  }

  /** Shows the real file again. */
  reset(location: string): void {
    this.#overlay.reset(location);
    this.services.manifests.forget(location);
  }

  /** Puts in the overlay the first surviving copy of a file that `isGenuine` accepts. */
  async recover(
    location: string,
    isGenuine: (bytes: Uint8Array) => Promise<boolean>,
  ): Promise<Fix | null> {
    const original = await this.examineOptions.originals.find(location, async (candidate) => {
      const bytes = await candidate.read();
      this.put(location, bytes);
      if (await isGenuine(bytes).catch(orElse(false, 'broken-table'))) return true;
      this.reset(location);
      return false;
    });
    return original && recovery(location, original);
  }
}

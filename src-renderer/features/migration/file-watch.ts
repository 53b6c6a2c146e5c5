import { host } from '../../calls/host';

/** Tells when any of some files on this machine has been edited. */
export class FileWatch {
  #tags = new Map<string, string | null>();

  /** Watches only these from now on. A file that was watched already keeps its last known state. */
  async watch(paths: string[]): Promise<void> {
    const known = this.#tags;
    const fresh = await tagsOf(paths.filter((path) => !known.has(path)));
    this.#tags = new Map([...[...known].filter(([path]) => paths.includes(path)), ...fresh]);
  }

  /** Takes these, and the files that are being watched, as unedited. */
  async reset(paths: string[]): Promise<void> {
    this.#tags = await tagsOf([...paths, ...this.#tags.keys()]);
  }

  async isEdited(): Promise<boolean> {
    const known = this.#tags;
    const now = await tagsOf([...known.keys()]);
    return known === this.#tags && [...now].some(([path, tag]) => known.get(path) !== tag);
  }
}

/** A bucket charges for each look. A file that cannot be reached is for the review to report. */
async function tagsOf(all: string[]): Promise<Map<string, string | null>> {
  const paths = [...new Set(all)].filter((path) => !path.includes('://'));
  const tags = paths.length > 0 ? await host.call('files.tags', { paths }).catch(() => []) : [];
  return new Map(tags.map((tag, index) => [paths[index] ?? '', tag]));
}

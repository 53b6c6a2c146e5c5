import { engineNames } from '../../../contract/doctor';
import { bytes, plural } from '../../../contract/text';
import type { DataFile } from '../../model/data-file';
import type { Problem } from '../../model/doctor';
import { relativeTo } from '../../storage/locations';
import type { Child } from '../../storage/storage';

const FILES_TO_NAME = 5;
const SMALL_FILE_BYTES = 8 * 2 ** 20;
/** Fewer small files than this hardly slow a reader down. */
const SMALL_FILES_WORTH_MERGING = 100;

const ADVICE = { severity: 'advice', fix: null } as const;

export function orphanAdvice(root: string, unnamed: Child[]): Problem[] {
  const orphans = unnamed.filter(({ name }) => /\.(?:parquet|orc)$/.test(name));
  const [first] = orphans;
  if (!first) return [];
  const names = orphans.slice(0, FILES_TO_NAME).map(({ location }) => relativeTo(root, location));
  return [
    {
      ...ADVICE,
      code: 'orphan-files',
      title: `${plural(orphans.length, 'data file')} that no version names`,
      location: first.location,
      evidence: [
        `No reader sees ${names.join(', ')}${orphans.length > names.length ? ' and more' : ''}.`,
      ],
      affects: [{ engines: [...engineNames], effect: 'Ignore them.' }],
      hint: 'A job that crashed, or is still running, leaves such files. A repair leaves them alone.',
    },
  ];
}

/** Counts the small files that share a partition, since only those could be merged. */
export class SmallFiles {
  readonly #partitions = new Map<string, number>();
  #files = 0;
  #bytes = 0;

  add(file: DataFile): void {
    if (file.size >= SMALL_FILE_BYTES) return;
    const key = JSON.stringify(file.partition());
    this.#partitions.set(key, (this.#partitions.get(key) ?? 0) + 1);
    this.#files++;
    this.#bytes += file.size;
  }

  advice(root: string): Problem[] {
    if (this.#files - this.#partitions.size < SMALL_FILES_WORTH_MERGING) return [];
    return [
      {
        ...ADVICE,
        code: 'small-files',
        title: plural(this.#files, 'small data file'),
        location: root,
        evidence: [
          `They average ${bytes(this.#bytes / this.#files)}, in ${plural(this.#partitions.size, 'partition')}.`,
        ],
        affects: [{ engines: [...engineNames], effect: 'Open each file, which slows a query.' }],
        hint: 'Compacting them would make reads faster.',
        remedy: 'optimize',
      },
    ];
  }
}

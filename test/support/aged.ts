import { mkdirSync, readdirSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const DAY = 86_400_000;

export const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => statSync(join(folder, name), { throwIfNoEntry: false })?.isFile())
    .sort();

export function setAge(path: string, days: number) {
  const then = new Date(Date.now() - days * DAY);
  utimesSync(path, then, then);
}

/** Makes every file that is younger than that look as old as that. */
export function ageFolder(folder: string, days: number) {
  for (const name of filesIn(folder)) {
    const path = join(folder, name);
    if (statSync(path).mtimeMs > Date.now() - days * DAY) setAge(path, days);
  }
}

/** A file that no version names. */
export function leaveFile(path: string, days: number, content = 'left behind') {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  setAge(path, days);
  return path;
}

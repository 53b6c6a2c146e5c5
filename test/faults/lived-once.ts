import {
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { lived } from '../engine/maintenance/tables';

/** Gives a function that puts the folder back as it now is, times included. */
export function remember(folder: string) {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  const entries = ['', ...names.sort()].map((name) => {
    const path = join(folder, name);
    const entry = statSync(path);
    return { path, modified: entry.mtimeMs / 1000, bytes: entry.isFile() && readFileSync(path) };
  });
  return () => {
    rmSync(folder, { recursive: true, force: true });
    for (const { path, bytes } of entries) {
      if (bytes) writeFileSync(path, bytes);
      else mkdirSync(path, { recursive: true });
    }
    for (const { path, modified } of entries) utimesSync(path, modified, modified);
  };
}

const made = new Map();

/** `lived`, written only once. Each test gets it at the same path, since Iceberg records that. */
export async function livedOnce(format: string): Promise<{ path: string; versions: string[] }> {
  if (!made.has(format)) {
    const { path, versions } = await lived(format);
    made.set(format, { path, versions, putBack: remember(path) });
  }
  const { path, versions, putBack } = made.get(format);
  putBack();
  onTestFinished(() => rmSync(dirname(path), { recursive: true, force: true }));
  return { path, versions };
}

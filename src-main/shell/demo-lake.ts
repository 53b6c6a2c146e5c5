import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Call, CallOptions } from '../contract/methods';
import { fileError } from '../engine/storage/file-errors';
import { dataFolder } from './data-folder';

export function demoFolder(): string {
  return join(dataFolder(), 'demo');
}

/** The marker tells a lake that was cut short from one that the user has since changed. */
async function ensureDemo(call: Call, options: CallOptions): Promise<string> {
  const path = demoFolder();
  const marker = `${path}.unfinished`;
  if (existsSync(path) && !existsSync(marker)) return path;
  try {
    await mkdir(dataFolder(), { recursive: true });
    await writeFile(marker, '');
    await rm(path, { recursive: true, force: true });
  } catch (error) {
    throw fileError(error, 'write', path);
  }
  await call('demo.create', { path }, options);
  await rm(marker);
  return path;
}

let previous: Promise<unknown> = Promise.resolve();

/** Gives the demo lake's folder, having written it unless it was there. */
export function openDemo(call: Call, options: CallOptions): Promise<string> {
  const opened = previous.then(() => ensureDemo(call, options));
  previous = opened.catch(() => undefined);
  return opened;
}

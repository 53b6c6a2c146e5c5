import { cpSync, existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { cli } from './cli';

/** Made and removed by test/setup/journeys.mjs. */
const runFolder = () => String(process.env.LAKEWRIGHT_JOURNEYS);

export const inDemo = (...names: string[]) => join(runFolder(), 'demo', ...names);

export const removeDemo = () => rmSync(inDemo(), { recursive: true, force: true });

const copy = (from: string, to: string) =>
  cpSync(from, to, { recursive: true, preserveTimestamps: true });

/** The lake is written once a run. Its Iceberg tables record their place, so it goes back there. */
export function restoreDemo() {
  const pristine = join(runFolder(), 'pristine');
  removeDemo();
  if (existsSync(pristine)) return copy(pristine, inDemo());
  cli('demo', inDemo());
  copy(inDemo(), `${pristine}.part`);
  renameSync(`${pristine}.part`, pristine);
}

import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Where settings and the demo lake live. Worked out here, so that `serve` and the app agree. */
export function dataFolder(): string {
  const { LAKEWRIGHT_DATA_DIR, APPDATA, XDG_CONFIG_HOME } = process.env;
  if (LAKEWRIGHT_DATA_DIR) return resolve(LAKEWRIGHT_DATA_DIR);
  if (process.platform === 'darwin') {
    return join(homedir(), 'Library/Application Support/Lakewright');
  }
  const configured = process.platform === 'win32' ? APPDATA : XDG_CONFIG_HOME;
  return configured ? join(configured, 'Lakewright') : join(homedir(), '.config/Lakewright');
}

import { resolve } from 'node:path';

/** The build under test. LAKEWRIGHT_OUT names another than `out`. */
export const outFolder = resolve(import.meta.dirname, '../..', process.env.LAKEWRIGHT_OUT ?? 'out');
export const cliPath = resolve(outFolder, 'main/cli.js');
export const appPath = resolve(outFolder, 'main/index.js');

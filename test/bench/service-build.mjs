import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { root } from '../setup/shell.mjs';

const outDir = join(root, 'out/bench');

/** Bundles the service alone, so that a process can load it before the clock starts. */
export async function buildService() {
  const { build } = await import('vite');
  await build({
    root,
    configFile: false,
    logLevel: 'warn',
    build: {
      ssr: true,
      outDir,
      target: 'node20',
      rolldownOptions: { input: { service: join(root, 'src-main/service/index.ts') } },
    },
  });
}

export async function createService(options) {
  const built = await import(pathToFileURL(join(outDir, 'service.js')));
  return built.createService(options);
}

// Installs the other engines ahead of the interop tests, which would otherwise do it themselves.
import { join } from 'node:path';
import { runnerImport } from 'vite';
import { root, script } from './shell.mjs';

const { module } = await runnerImport(join(root, 'test/interop/harness/install.ts'));
const glue = await runnerImport(join(root, 'test/contracts/servers/glue.ts'));
await script(module.installEngines);
await script(glue.module.installGlue);

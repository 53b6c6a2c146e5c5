import { ensureElectron } from './electron.mjs';
import { ensureLinuxDesktop } from './linux.mjs';
import { build, ensurePackages } from './packages.mjs';
import { runTogether, script } from './shell.mjs';

const suite = process.argv[2] === 'test:long' ? 'test:long' : 'test';

await script(async () => {
  ensurePackages();
  ensureLinuxDesktop();
  ensureElectron();
  build();
  await runTogether(`${suite}:unit`, `${suite}:e2e`);
});

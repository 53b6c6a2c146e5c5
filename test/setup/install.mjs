import { ensureElectron } from './electron.mjs';
import { ensureLinuxDesktop } from './linux.mjs';
import { ensurePackages } from './packages.mjs';
import { run, script } from './shell.mjs';

await script(() => {
  ensurePackages();
  ensureLinuxDesktop();
  ensureElectron();
  run('npm', ['exec', '--', 'playwright', 'test', '-c', 'test/install', ...process.argv.slice(2)]);
});

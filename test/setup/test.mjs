import { ensureElectron } from './electron.mjs';
import { ensureLinuxDesktop } from './linux.mjs';
import { build, ensurePackages } from './packages.mjs';
import { run, script } from './shell.mjs';

await script(() => {
  ensurePackages();
  ensureLinuxDesktop();
  ensureElectron();
  build();
  run('npm', ['run', '--silent', 'test:unit']);
  run('npm', ['run', '--silent', 'test:e2e']);
});

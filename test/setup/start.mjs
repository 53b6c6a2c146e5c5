import { ensureElectron } from './electron.mjs';
import { build, ensurePackages } from './packages.mjs';
import { hasDisplay, say, script } from './shell.mjs';

await script(() => {
  ensurePackages();
  build();
});

try {
  if (hasDisplay()) ensureElectron();
} catch (error) {
  // The command line will find no Electron, and serve instead.
  say(error.message);
}

// npm runs scripts in the project's folder, and a path that the user typed is relative to theirs.
process.chdir(process.env.INIT_CWD ?? '.');
await import('../../out/main/cli.js');

// npm runs this to pack or link the project, to install it from git, and after `npm ci` in a clone.
import { lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { build, ensurePackages } from './packages.mjs';
import { output, root, script } from './shell.mjs';

const { env } = process;
const isGlobal = env.npm_config_global === 'true' || env.npm_config_location === 'global';
/** To install from git, npm first runs a second npm in a temporary clone, and then this again. */
const isInnerInstall = Boolean(env._PACOTE_NO_PREPARE_);
const isOwnInstall =
  ['ci', 'install'].includes(env.npm_command) &&
  !isGlobal &&
  realpathSync(env.npm_config_local_prefix) === root;

/**
 * The second npm inherits `--global`, and so links the temporary clone where the first is about
 * to unpack. Left there, the link would take the install with it when the clone is deleted.
 *
 * Making the link also deletes any dependencies that the first has unpacked so far. Hence
 * `bundleDependencies`, by which they come from the clone instead. `prepack` leaves that field out
 * of a tarball, which must suit every system.
 */
function unlinkClone() {
  const target = join(output('npm', ['root', '--global']).trim(), env.npm_package_name);
  if (!lstatSync(target, { throwIfNoEntry: false })?.isSymbolicLink()) return;
  if (realpathSync(target) !== root) return;
  unlinkSync(target);
  mkdirSync(target);
}

await script(() => {
  if (isInnerInstall && isGlobal) unlinkClone();
  if (isInnerInstall || isOwnInstall) return;
  ensurePackages();
  build('out');
});

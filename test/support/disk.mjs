// Stands between this thread and the file system. Each function gives another that undoes it.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const handle = await fs.promises.open(new URL(import.meta.url));
const fileHandles = Object.getPrototypeOf(handle);
await handle.close();

/** `wrappers` holds, by name, functions that are given the real call and its arguments. */
export function intercept(target, wrappers) {
  const originals = Object.keys(wrappers).map((name) => [name, target[name]]);
  for (const [name, real] of originals) {
    target[name] = function (...args) {
      return wrappers[name]((...other) => real.apply(this, other.length ? other : args), ...args);
    };
  }
  syncBuiltinESMExports();
  return () => {
    Object.assign(target, Object.fromEntries(originals));
    syncBuiltinESMExports();
  };
}

const each = (names, wrapper) => Object.fromEntries(names.map((name) => [name, wrapper]));
const together =
  (...undos) =>
  () =>
    undos.forEach((undo) => undo());

/** Awaits `before` ahead of each call that needs room. Where it throws, half a file is left. */
export function beforeWrites(before) {
  const guarded = async (real) => (await before(), real());
  const partly = (leave) => async (real, first, second) => {
    try {
      await before();
    } catch (error) {
      await leave(real, first, second);
      throw error;
    }
    return real();
  };
  return together(
    intercept(fs.promises, {
      ...each(['link', 'rename', 'mkdtemp'], guarded),
      mkdir: (real, path) => (fs.existsSync(path) ? real() : guarded(real)),
      open: (real, _, flags) => (/^[wa]/.test(flags) ? guarded(real) : real()),
      writeFile: partly((real, path, content) => real(path, content.slice(0, content.length / 2))),
      copyFile: partly((_, __, target) => fs.writeFileSync(target, 'PAR1')),
    }),
    intercept(fileHandles, each(['write', 'writeFile', 'appendFile'], guarded)),
  );
}

/** The disk has room for this many more writes, and then stays full. */
export function fillDisk(room = 0) {
  let writes = 0;
  const free = beforeWrites(() => {
    if (writes++ < room) return;
    throw Object.assign(new Error('ENOSPC: no space left on device, write'), {
      code: 'ENOSPC',
      syscall: 'write',
    });
  });
  return { free, wasFull: () => writes > room };
}

/** Calls `before` ahead of each look into a folder. A call that can wait awaits it. */
export function beforeReads(folder, before) {
  const inFolder = (path) => String(path).startsWith(folder);
  const reads = ['stat', 'readdir', 'readFile', 'open'];
  const blocking = ['statSync', 'readdirSync', 'readFileSync', 'existsSync', 'createReadStream'];
  return together(
    intercept(
      fs.promises,
      each(reads, async (real, path) => (inFolder(path) && (await before()), real())),
    ),
    intercept(
      fs,
      each([...reads, ...blocking], (real, path) => (inFolder(path) && before(), real())),
    ),
  );
}

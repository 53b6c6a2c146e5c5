// Loaded with `node --import`. It makes COMMIT_FAULT happen just as a Delta commit is published.
import fs from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import { setTimeout } from 'node:timers/promises';

const { link } = fs;

const faults = {
  async rival(draft, commit) {
    const commitInfo = { timestamp: Date.now(), operation: 'RIVAL WRITE' };
    await fs.writeFile(commit, `${JSON.stringify({ commitInfo })}\n`);
    await link(draft, commit);
  },
  async 'disk-failure'() {
    // The disk stays down, so that looking at the log again settles nothing.
    const fail = () =>
      Promise.reject(Object.assign(new Error('input/output error'), { code: 'EIO' }));
    Object.assign(fs, { readFile: fail, readdir: fail, stat: fail, open: fail });
    syncBuiltinESMExports();
    await fail();
  },
  async interrupt(draft, commit) {
    process.kill(process.pid, 'SIGINT');
    await setTimeout(300);
    await link(draft, commit);
  },
  async 'engine-death'(draft, commit) {
    await link(draft, commit);
    process.exit(1);
  },
  async bug(draft, commit) {
    setImmediate(() => {
      throw new TypeError('undefined is not a function');
    });
    await setTimeout(300);
    await link(draft, commit);
  },
};

fs.link = (draft, target) =>
  (/_delta_log.\d+\.json$/.test(target) ? faults[process.env.COMMIT_FAULT] : link)(draft, target);
syncBuiltinESMExports();

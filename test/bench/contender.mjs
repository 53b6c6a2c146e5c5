// One job in a fresh process: it prepares an input, or does one side of one piece of work.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { profiled } from './profile.mjs';
import { createService } from './service-build.mjs';

const { role, file, caseName, workName, input, scratch, folder, size, profile } = JSON.parse(
  process.argv[2],
);

/** Linux's `maxRSS` starts at the parent's size, which its `VmHWM` does not. */
function peakBytes() {
  const status = existsSync('/proc/self/status') ? readFileSync('/proc/self/status', 'utf8') : '';
  return 1024 * Number(/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? process.resourceUsage().maxRSS);
}

const figures = { seconds: 0, cpuSeconds: 0, notes: {} };

async function clocked(work) {
  const [cpu, started] = [process.cpuUsage(), performance.now()];
  const result = await work();
  figures.seconds += (performance.now() - started) / 1000;
  const { user, system } = process.cpuUsage(cpu);
  figures.cpuSeconds += (user + system) / 1e6;
  figures.peakBytes = peakBytes();
  return result;
}

const one = (await import(file)).default.find(({ name }) => name === caseName);
const service = await createService({
  env: {},
  dataDir: join(scratch, 'data'),
  ...(input && one.serviceOptions?.(input)),
});
// Loading a library is start-up, as the peers' imports are. Opening a database is timed.
await import('@duckdb/node-api');

function job() {
  if (role === 'prepare') return one.prepare(folder, size, { service });
  const { ours, peer } = one.works.find(({ name }) => name === workName);
  return (role === 'ours' ? ours : peer.run)({
    service,
    input,
    scratch,
    timed: (work) => (profile ? profiled(() => clocked(work)) : clocked(work)),
    note: (label, text) => (figures.notes[label] = text),
  });
}

const answer = await job();
await service.close();
writeFileSync(join(scratch, 'result.json'), JSON.stringify({ ...figures, answer }));

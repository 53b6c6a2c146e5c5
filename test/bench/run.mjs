// Runs Lakewright and its peers in turn on generated tables. See docs/benchmarks.md.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { availableParallelism, cpus, loadavg } from 'node:os';
import { parseArgs } from 'node:util';
import { loadCases } from './cases.mjs';
import { inputOf, runJob } from './jobs.mjs';
import { count, isOverMemoryLimit, printHeading, printWork } from './report.mjs';
import { buildService } from './service-build.mjs';
import { PYTHON } from './tools.mjs';

const GROWTH = 10;
const flag = { type: 'boolean', default: false };
const { values: options, positionals: wanted } = parseArgs({
  options: {
    runs: { type: 'string', default: '3' },
    scale: { type: 'string', default: '1' },
    ours: flag,
    'no-growth': flag,
    profile: flag,
    fresh: flag,
  },
  allowPositionals: true,
});

const cases = await loadCases();
const namesOf = (one, work) => [one.name, `${one.name}/${work.name}`];
const known = new Set(cases.flatMap((one) => one.works.flatMap((work) => namesOf(one, work))));
if (!(options.runs >= 1 && options.scale > 0 && wanted.every((name) => known.has(name)))) {
  console.error(
    'Usage: npm run bench -- [--runs N] [--scale N] [--ours] [--no-growth] [--profile] [--fresh] [WORK...]\n' +
      `WORK is one of:\n  ${[...known].join('\n  ')}`,
  );
  process.exit(2);
}

function isWanted(one, work) {
  if (wanted.length === 0) return !one.byName;
  return namesOf(one, work).some((name) => wanted.includes(name));
}

async function measure(one, work, { input, smallerInput }) {
  const job = { file: one.file, caseName: one.name, workName: work.name };
  const [ours, theirs, smaller] = [[], [], []];
  for (let run = 0; run < Math.min(options.runs, work.runs ?? one.runs ?? Infinity); run++) {
    ours.push(await runJob({ ...job, role: 'ours', input, profile: options.profile }));
    if (work.peer && !options.ours) {
      theirs.push(await runJob({ ...job, role: 'peer', input, python: work.peer.python }));
      assert.deepEqual(ours[run].answer, theirs[run].answer);
    }
    if (smallerInput) smaller.push(await runJob({ ...job, role: 'ours', input: smallerInput }));
  }
  return { ours, theirs, smaller };
}

async function runCase(one, works) {
  const stops = [];
  async function ready(size) {
    const input = await inputOf(one, Math.round(size), options);
    const served = await one.serve?.(input);
    if (served) stops.push(served.stop);
    return { ...input, ...served?.input };
  }
  try {
    const size = one.size * options.scale;
    const input = await ready(size);
    const hasGrowth = one.growth !== false && !options['no-growth'];
    const smallerInput = hasGrowth ? await ready(size / GROWTH) : null;
    printHeading(`${one.name}: ${count(size)} ${one.unit}`, GROWTH);
    for (const work of works) {
      const runs = await measure(one, work, { input, smallerInput });
      printWork({ ...work, timeOnly: one.timeOnly }, runs, GROWTH);
      if (isOverMemoryLimit(work, runs.ours)) process.exitCode = 1;
    }
  } finally {
    for (const stop of stops) await stop();
  }
}

function peerVersions() {
  const code =
    "from importlib.metadata import version; print(', '.join(f'{name} {version(name)}' for name in ['deltalake', 'pyiceberg', 'pyarrow']))";
  return execFileSync(PYTHON, ['-c', code], { encoding: 'utf8' }).trim();
}

console.log(
  `${availableParallelism()} cores of ${cpus()[0]?.model}, load ${loadavg()[0].toFixed(1)}; Node ${process.version}, ${peerVersions()}`,
);
await buildService();
for (const one of cases) {
  const works = one.works.filter((work) => isWanted(one, work));
  if (works.length > 0) await runCase(one, works);
}

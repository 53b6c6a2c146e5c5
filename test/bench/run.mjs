// npm run bench -- [--megabytes 2000] [CASE...]
import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { cases } from './cases.mjs';
import { measure } from './tools.mjs';

const { values, positionals } = parseArgs({
  options: { megabytes: { type: 'string', default: '2000' } },
  allowPositionals: true,
});
const size = Number(values.megabytes) * 1e6;
const names = cases.map(({ name }) => name);
if (!(size > 0) || positionals.some((name) => !names.includes(name))) {
  console.error(`Usage: npm run bench -- [--megabytes N] [${names.join('|')}]...`);
  process.exit(2);
}

const megabytes = (bytes) => `${Math.round(bytes / 1e6).toLocaleString('en-GB')} MB`;
const printRow = (...cells) => console.log(`| ${cells.join(' | ')} |`);

async function run({ title, memoryLimit, prepare, contenders, check }, folder) {
  const input = await prepare(folder, size);
  const files = input.files ? ` in ${input.files} files` : '';
  console.log(`\n${title}: ${megabytes(input.bytes)}${files}, ${input.rows} rows\n`);
  printRow('Engine', 'Wall time', 'CPU time', 'Peak memory', 'Load average');
  printRow(...Array(5).fill('---'));
  for (const [engine, command] of Object.entries(contenders)) {
    const place = join(folder, engine);
    const { seconds, cpuSeconds, peakBytes } = measure(command(input, place));
    const load = loadavg()[0].toFixed(1);
    check(input, place);
    rmSync(place, { recursive: true });
    printRow(
      engine,
      `${seconds.toFixed(1)} s`,
      `${cpuSeconds.toFixed(1)} s`,
      megabytes(peakBytes),
      load,
    );
    if (engine !== 'Lakewright' || peakBytes < memoryLimit) continue;
    console.error(`That is over the limit of ${megabytes(memoryLimit)}.`);
    process.exitCode = 1;
  }
}

console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`);
for (const one of cases.filter(
  ({ name }) => positionals.length === 0 || positionals.includes(name),
)) {
  const folder = mkdtempSync(join(tmpdir(), 'lakewright-bench-'));
  try {
    await run(one, folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

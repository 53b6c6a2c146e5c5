import { Session } from 'node:inspector/promises';
import { basename } from 'node:path';

const SHOWN = 25;

/** Prints the functions in which this thread spent its time. DuckDB's threads show as idle. */
export async function profiled(work) {
  const session = new Session();
  session.connect();
  await session.post('Profiler.enable');
  await session.post('Profiler.start');
  const result = await work();
  const { profile } = await session.post('Profiler.stop');
  const samples = new Map();
  for (const { callFrame, hitCount } of profile.nodes) {
    const { functionName, url, lineNumber } = callFrame;
    const place = url ? ` ${basename(url)}:${lineNumber + 1}` : '';
    const name = (functionName || '(anonymous)') + place;
    samples.set(name, (samples.get(name) ?? 0) + hitCount);
  }
  for (const [name, count] of [...samples].sort((a, b) => b[1] - a[1]).slice(0, SHOWN))
    console.error(`${((100 * count) / profile.samples.length).toFixed(1).padStart(5)} %  ${name}`);
  return result;
}

/**
 * Every file in `cases` exports a list of cases. A case is one generated input, and work on it.
 *
 *   name, unit, size          'delta-files', 'files', 1_000_000
 *   prepare                   makes the input once, and describes it as JSON
 *   serve(input)              optional: starts servers; gives `{ input, stop }`, with `input` added to
 *   serviceOptions(input)     optional: for our service
 *   runs, growth, byName      optional: most runs; false for no smaller run; true to run only if named
 *   timeOnly                  optional: the work is done in other processes, whose memory is unseen
 *   works                     each has name, title, ours, and optionally runs, peer and the targets
 *                             `faster` (times), `within` (times) and `memoryLimit` (bytes)
 *
 * `prepare(folder, size, { service })`, `ours` and a peer's `run` each get a fresh process. The last
 * two take `{ service, input, scratch, timed, note }` and give an answer, which must be the same
 * JSON. Only the work passed to `timed` is measured; `note(label, text)` adds a remark. A peer is
 * `{ name, run }`, or `{ name, python: 'module.function' }` for a function in `peers`.
 */
import { readdirSync } from 'node:fs';

export async function loadCases() {
  const folder = new URL('cases/', import.meta.url);
  const cases = [];
  for (const name of readdirSync(folder).sort()) {
    const file = new URL(name, folder).href;
    for (const one of (await import(file)).default) cases.push({ ...one, file });
  }
  return cases;
}

import { FATE_LABELS, type CleanupDetail, type VersionRun } from '../../contract/maintenance';
import { bytes, plural } from '../../contract/text';
import { facts, grid } from './grid';
import { dim, green, red, section, type Line, type Span } from './lines';
import { time } from './values';

const TONES = { gone: dim, lost: red, kept: green };

function runRow({ fate, count, first, last }: VersionRun, noun: string): Span[] {
  const span = (from: string, to: string) => (count === 1 ? from : `${from} to ${to}`);
  return [
    TONES[fate](FATE_LABELS[fate]),
    plural(count, noun),
    span(first.version, last.version),
    dim(first.timestamp && last.timestamp ? span(time(first.timestamp), time(last.timestamp)) : ''),
  ];
}

export function cleanupLines(detail: CleanupDetail): Line[] {
  return [
    ...section(
      'Clean-up',
      facts([
        ['Deletes', plural(detail.files, 'file')],
        ['Frees', bytes(detail.bytes)],
        ['Cut-off', time(detail.cutoff)],
      ]),
    ),
    ...section('History', grid(detail.versions.map((run) => runRow(run, detail.versionNoun)))),
  ];
}

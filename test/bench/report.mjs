export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export const count = (value) => Math.round(value).toLocaleString('en-GB');
const megabytes = (bytes) => `${count(bytes / 1e6)} MB`;
const time = (seconds) => (seconds < 1 ? `${count(seconds * 1000)} ms` : `${seconds.toFixed(2)} s`);
const times = (ratio) => `${ratio.toFixed(ratio < 10 ? 2 : 1)}×`;
const printRow = (...cells) => console.log(`| ${cells.join(' | ')} |`);

/** Median times, and the highest peak of any run. */
function summary(runs) {
  return {
    seconds: median(runs.map(({ seconds }) => seconds)),
    cpuSeconds: median(runs.map(({ cpuSeconds }) => cpuSeconds)),
    peakBytes: Math.max(...runs.map(({ peakBytes }) => peakBytes)),
  };
}

function side(runs, { timeOnly }) {
  const { seconds, cpuSeconds, peakBytes } = summary(runs);
  if (timeOnly) return time(seconds);
  return `${time(seconds)} (CPU ${time(cpuSeconds)}), ${megabytes(peakBytes)}`;
}

const verdict = (text, isMet) => `${text}: ${isMet ? 'met' : 'MISSED'}`;

/** The runs alternate, so the ratio of each pair cancels what else the machine was doing. */
function comparison({ faster, within }, ours, theirs) {
  const ratio = median(ours.map(({ seconds }, run) => seconds / theirs[run].seconds));
  return [
    ratio < 1 ? `${times(1 / ratio)} faster` : `${times(ratio)} as long`,
    faster ? verdict(`${faster}× faster`, ratio <= 1 / faster) : '',
    within ? verdict(`within ${within}×`, ratio <= within) : '',
  ];
}

function growth(ours, smaller, factor) {
  const [large, small] = [summary(ours), summary(smaller)];
  const [slower, larger] = [large.seconds / small.seconds, large.peakBytes / small.peakBytes];
  return verdict(
    `time ${times(slower)}, memory ${times(larger)}`,
    Math.max(slower, larger) <= factor,
  );
}

export function isOverMemoryLimit({ memoryLimit = Infinity }, ours) {
  return summary(ours).peakBytes >= memoryLimit;
}

export function printHeading(title, factor) {
  console.log(`\n${title}\n`);
  printRow('Work', 'Lakewright', 'Peer', 'Ratio', 'Targets', `Growth over ${factor}× the input`);
  printRow(...Array(6).fill('---'));
}

export function printWork(work, { ours, theirs, smaller }, factor) {
  const [ratio = '', ...targets] = theirs.length > 0 ? comparison(work, ours, theirs) : [];
  if (work.memoryLimit)
    targets.push(verdict(`under ${megabytes(work.memoryLimit)}`, !isOverMemoryLimit(work, ours)));
  const labels = Object.keys(ours[0].notes);
  const notes = labels.map(
    (label) => `${label}: ${ours.map(({ notes }) => notes[label]).join(', ')}`,
  );
  printRow(
    [work.title, ...notes].join('; '),
    side(ours, work),
    theirs.length > 0 ? `${work.peer.name}: ${side(theirs, work)}` : '',
    ratio,
    targets.filter(Boolean).join('; '),
    smaller.length > 0 ? growth(ours, smaller, factor) : '',
  );
}

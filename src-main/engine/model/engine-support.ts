import type { Upgrade } from '../../contract/schema';
import type { FormatName } from '../../contract/tables';
import { ENGINES, type EngineFacts, type Fact } from './engine-facts';

export type Side = 'readers' | 'writers';

/** Something that an engine must support to use a table: a protocol feature, or a type. */
export type Requirement = Omit<Upgrade, 'locksOut'>;

export type Answer =
  | { state: 'supported' | 'unknown' }
  /** `from` is the first version that is known to have it. */
  | { state: 'lacking'; source: string; from?: string }
  | { state: 'partial'; source: string; parts: string[] };

/** Part by part, so 3.10 follows 3.9. A missing part counts as 0: 1.6 is the oldest 1.6. */
function compareVersions(left: string, right: string): number {
  const [ours = [], theirs = []] = [left, right].map((version) => version.split('.').map(Number));
  for (let place = 0; place < Math.max(ours.length, theirs.length); place++) {
    const gap = (ours[place] ?? 0) - (theirs[place] ?? 0);
    if (gap !== 0) return gap;
  }
  return 0;
}

function answerOf({ from, lacksBefore, lacksThrough, source }: Fact, version: string): Answer {
  const against = (bound?: string) => (bound ? compareVersions(version, bound) : NaN);
  if (against(lacksBefore) < 0 || against(lacksThrough) <= 0)
    return { state: 'lacking', source, from };
  return { state: against(from) >= 0 ? 'supported' : 'unknown' };
}

export function supportFor(
  engine: EngineFacts,
  version: string | null,
  side: Side,
  format: FormatName,
  feature: string,
): Answer {
  const features = engine.formats[format] ?? {};
  const support = Object.hasOwn(features, feature) ? features[feature] : undefined;
  if (!support || version === null) return { state: 'unknown' };
  const answer = answerOf((side === 'writers' ? support.writing : undefined) ?? support, version);
  const gaps = support.gaps?.filter((gap) => gap.side === side) ?? [];
  const [gap] = gaps;
  if (answer.state !== 'supported' || !gap) return answer;
  // A later version may have closed the gaps, or not.
  if (compareVersions(version, gap.lacksThrough) > 0) return { state: 'unknown' };
  return { state: 'partial', source: gap.source, parts: gaps.map(({ part }) => part) };
}

function lackingVersions(fact: Fact | undefined): string | undefined {
  if (fact?.lacksThrough) return `up to ${fact.lacksThrough}`;
  return fact?.lacksBefore && `before ${fact.lacksBefore}`;
}

/** The engines that are known to lack a feature. Others may lack it too. */
export function lockedOutBy(format: FormatName, feature: string): Upgrade['locksOut'] {
  return [...ENGINES.values()].flatMap(({ title, formats }) => {
    const support = formats[format]?.[feature];
    if (!support) return [];
    const { source, writing, gaps = [] } = support;
    const [reads, writes] = [support, writing].map(lackingVersions);
    return [
      ...(reads ? [{ engine: `${title} ${reads}`, source }] : []),
      ...(writing && writes
        ? [{ engine: `${title}'s writes ${writes}`, source: writing.source }]
        : []),
      ...gaps.map((gap) => ({
        engine: `${title} ${gap.lacksThrough}'s ${gap.part}`,
        source: gap.source,
      })),
    ];
  });
}

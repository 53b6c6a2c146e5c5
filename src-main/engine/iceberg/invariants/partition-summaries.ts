import { compareScalars } from '../../model/scalars';
import type { Scalar } from '../../model/schema';
import { contradictsItself, summaryBounds } from '../files/ranges';
import type { FieldSummary } from '../manifests/layout';
import { summaries } from '../manifests/write';
import { isActive, type SpecField } from '../metadata/partition-spec';
import { effect, lossless, OTHERS } from './invariant';
import { liveIn, RESTATE, type RowInvariant } from './listed-manifest';

function excludes({ transform }: SpecField, summary: FieldSummary, values: (Scalar | null)[]) {
  // Engines disagree on the order of UUIDs.
  if (!transform || transform.resultType.kind === 'uuid') return false;
  const { min, max } = summaryBounds(transform.resultType, summary);
  const isOutside = (value: Scalar | null) => {
    if (value === null) return summary.contains_null === false;
    if (Number.isNaN(value)) return summary.contains_nan === false;
    if (min === undefined || max === undefined) return true;
    // Old writers let NaN into bounds, and readers then ignore them.
    if (Number.isNaN(min) || Number.isNaN(max)) return false;
    return compareScalars(value, min) < 0 || compareScalars(value, max) > 0;
  };
  return contradictsItself(transform.resultType, summary) || values.some(isOutside);
}

export const partitionSummaries: RowInvariant = {
  code: 'partition-summary-wrong',
  source: "Iceberg spec, Manifest Lists: field_summary, and Java's ManifestEvaluator",
  affects: effect(OTHERS, 'Skip the manifest for some filters, and so miss its rows.'),
  check({ metadata, row: { partitions, partition_spec_id: id }, entries }) {
    const spec = metadata.specs.get(id);
    const live = liveIn(entries);
    if (!spec || !partitions || live.length === 0) return null;
    const tuples = live.map((entry) => entry.partition(spec));
    const wrong = spec.fields.filter((field, index) => {
      const summary = partitions[index];
      const values = tuples.map((tuple) => tuple[index] ?? null);
      return isActive(field) && (!summary || excludes(field, summary, values));
    });
    if (wrong.length === 0) return null;
    const all = entries.map((entry) => ({ partition: entry.partition(spec) }));
    return {
      title: "A manifest's partition summary leaves out its own files",
      evidence: wrong.map(
        ({ name }) => `The summary of ${name} does not cover the values in the manifest.`,
      ),
      repair: lossless(RESTATE, {
        partitions: spec.fields.every(({ transform }) => transform) ? summaries(spec, all) : null,
      }),
    };
  },
};

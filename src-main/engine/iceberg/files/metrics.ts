import type { ColumnRange } from '../../model/data-file';
import type { Field } from '../../model/schema';
import type { ManifestEntry } from '../manifests/entry';
import type { Metrics } from '../manifests/layout';
import { metricsRange } from './ranges';

/** With more, to pick the columns out costs more than to decode them all. */
const MOST_PICKED_COLUMNS = 16;

/**
 * Decodes statistics for one entry at a time: callers ask about one file after another, and may
 * keep many. It starts with the columns that were asked of the entry before, as a filter repeats.
 */
export class MetricsReader {
  #entry: ManifestEntry | undefined;
  #asked: number[] = [];
  #decoded: { columns: number[]; metrics: Metrics } = { columns: [], metrics: {} };
  /** A filter often tests one column twice running. */
  #last: { field: Field; range: ColumnRange } | undefined;

  /** They cover this field, at least. */
  metrics(entry: ManifestEntry, { id = -1 }: Field): Metrics {
    if (entry !== this.#entry) {
      this.#decode(entry, this.#asked.includes(id) ? this.#asked : [...this.#asked, id]);
      this.#entry = entry;
      this.#asked = [];
      this.#last = undefined;
    }
    const { columns } = this.#decoded;
    if (columns.length <= MOST_PICKED_COLUMNS && !columns.includes(id))
      this.#decode(entry, [...columns, id]);
    if (this.#asked.length <= MOST_PICKED_COLUMNS && !this.#asked.includes(id))
      this.#asked.push(id);
    return this.#decoded.metrics;
  }

  range(entry: ManifestEntry, records: number, field: Field): ColumnRange {
    const metrics = this.metrics(entry, field);
    if (this.#last?.field !== field)
      this.#last = { field, range: metricsRange(metrics, records, field) };
    return this.#last.range;
  }

  #decode(entry: ManifestEntry, columns: number[]): void {
    const metrics = columns.length > MOST_PICKED_COLUMNS ? entry.details() : entry.metrics(columns);
    this.#decoded = { columns, metrics };
  }
}

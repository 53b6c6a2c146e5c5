import type { SnapshotRecord, TableMetadata } from '../metadata/table-metadata';

/** A table property: the ids of the streams that will never run again, separated by commas. */
export const FINISHED_STREAMS = 'lakewright.finished-streams';

/** Summary keys that record a stream's progress, as Kafka Connect and similar sinks write them. */
const PROGRESS_KEY = /offset|checkpoint|epoch|watermark|batch[._-]?id/i;
const ENGINE_KEY = /^(?:flink\.max-committed-checkpoint-id|spark\.sql\.streaming\.epochId)$/;

interface Stream {
  /** The id by which `FINISHED_STREAMS` lists the stream. */
  id: string;
  /** A name that no other stream has. */
  name: string;
}

export interface Marker extends Stream {
  /** How far back from the branch's head the snapshot with the marker is. */
  depth: number;
}

function streamsOf({ summary }: SnapshotRecord): Stream[] {
  const streams = Object.keys(summary)
    .filter((key) => PROGRESS_KEY.test(key) && !ENGINE_KEY.test(key))
    .map((key) => ({ id: key, name: `the writer of ${key}` }));
  const job = summary['flink.job-id'];
  if (job !== undefined && 'flink.max-committed-checkpoint-id' in summary) {
    const operator = summary['flink.operator-id'];
    streams.push({ id: job, name: `Flink job ${job}${operator ? ` (operator ${operator})` : ''}` });
  }
  const query = summary['spark.sql.streaming.queryId'];
  if (query !== undefined) streams.push({ id: query, name: `Spark query ${query}` });
  return streams;
}

/**
 * Each stream's latest marker on a branch, newest first. A stream that restarts looks for it parent
 * by parent, and writes its last batch again if the marker or any snapshot on the way has expired.
 */
export function latestMarkers({ properties }: TableMetadata, ancestry: SnapshotRecord[]): Marker[] {
  const finished = (properties[FINISHED_STREAMS] ?? '').split(',').map((id) => id.trim());
  const markers = new Map<string, Marker>();
  ancestry.forEach((snapshot, depth) => {
    for (const stream of streamsOf(snapshot)) {
      if (!markers.has(stream.name) && !finished.includes(stream.id))
        markers.set(stream.name, { ...stream, depth });
    }
  });
  return [...markers.values()];
}

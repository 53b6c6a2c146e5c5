import type { Commit } from '../../../contract/history';
import { factsOf } from '../describe';
import type { SnapshotRecord } from '../metadata/table-metadata';

/** What names the job behind a snapshot, apart from its engine. */
export function writerIdsOf({ summary }: SnapshotRecord): Pick<Commit, 'writerIds'> {
  const writerIds = factsOf({
    Job: summary['app-name'],
    Stream: summary['spark.sql.streaming.queryId'] ?? summary['flink.job-id'],
    Application: summary['app-id'] ?? summary['spark.app.id'],
    User: summary.trino_user,
    Query: summary.trino_query_id,
  });
  return writerIds.length > 0 ? { writerIds } : {};
}

import type { ConflictRule } from '../../../contract/conflicts';

/** Each rule, for someone whose job has just failed by it. */
export const RULE_GUIDE: Record<ConflictRule, { explanation: string; advice: string }> = {
  'data-added': {
    explanation:
      'The failed job had read part of the table to decide what to write. Before it committed, the winner put new files in that part, so its result might have missed their rows.',
    advice:
      'Run it again. To stop it recurring, name the partitions in its filter, or keep the two jobs apart in time.',
  },
  'read-removed': {
    explanation:
      'The failed job had read a file that the winner then removed or rewrote, so it may have worked from rows that no longer exist.',
    advice:
      'Run it again. Keep compactions and rewrites away from partitions that other jobs are changing.',
  },
  'both-removed': {
    explanation:
      "The failed job meant to replace a file that the winner had already replaced. Going ahead would have doubled its rows, or undone the winner's change.",
    advice:
      'Run it again, unless the winner has done its work. Let only one job rewrite a partition at a time.',
  },
  'rows-deleted': {
    explanation:
      'The winner marked rows as deleted in a file that the failed job was changing. Going ahead could have brought those rows back.',
    advice: 'Run it again. Compact partitions once deletes and updates have stopped reaching them.',
  },
  'metadata-changed': {
    explanation:
      "The winner changed the table's schema, partitioning or properties after the failed job had planned its write against the old ones.",
    advice:
      'Check that the job fits the table as it is now, then run it again. Alter tables while writers are paused.',
  },
  'protocol-changed': {
    explanation:
      'The winner changed the features that writers must support, or created the table at the same moment.',
    advice: "Check that the job's engine supports the new features, then run it again.",
  },
  'same-transaction': {
    explanation:
      'The winner recorded a batch under the same application id. Usually two copies of one stream share a checkpoint.',
    advice: 'Stop one of the two, or give each its own checkpoint and id.',
  },
  'same-domain': {
    explanation: 'Both wrote the same metadata domain, such as the clustering columns.',
    advice: 'Check what the winner set, and run the job again if it is still needed.',
  },
  'already-applied': {
    explanation: 'The winner is the same plan, so applying it again would make its change twice.',
    advice: 'Nothing is left to do. To repeat the change, make a new plan.',
  },
  'table-moved-on': {
    explanation:
      'The winner took the next place in the log, and the failed job gave up: it ran out of retries, or it is of a kind that never goes on top. Their rows need not overlap.',
    advice: 'Look at what the winner did, then run the job again. For appends, allow more retries.',
  },
  'history-gone': {
    explanation:
      'The version that the failed job started from has expired or been rolled back, so its engine could not check what came after.',
    advice: 'Run it again. Keep snapshots for longer than the slowest job takes.',
  },
};

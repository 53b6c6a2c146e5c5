import type { Commit } from '../../contract/history';
import { jsonText, member, type Json } from '../codecs/json';
import type { Actions } from './log/actions';

/** What names the job behind a commit, apart from its engine. */
export function writerIdsOf({ commitInfo, transactions }: Actions): Pick<Commit, 'writerIds'> {
  const { job, notebook, operationParameters, userMetadata, userName } = commitInfo ?? {};
  const recorded: [string, Json | undefined][] = [
    ['Job', member(job, 'jobName')],
    ['Stream', member(operationParameters, 'queryId')],
    ...transactions.map(({ appId }): [string, Json] => ['Application', appId]),
    ['Job id', member(job, 'jobId')],
    ['Job run', member(job, 'jobRunId')],
    ['Task run', member(job, 'runId')],
    ['Notebook', member(notebook, 'notebookId')],
    ['User metadata', userMetadata],
    // Without a job's name, the user is the commit's `writer`.
    ['User', member(job, 'jobName') && userName],
  ];
  const writerIds = recorded
    .map(([label, value]) => ({ label, value: jsonText(value ?? '') }))
    .filter(
      ({ value }, index, all) => value && all.findIndex((one) => one.value === value) === index,
    );
  return writerIds.length > 0 ? { writerIds } : {};
}

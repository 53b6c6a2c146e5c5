import { RACE_PROPERTY, type StagedRace } from '../../contract/conflicts';
import { LakewrightError } from '../../contract/errors';
import type { EngineContext } from '../context';
import type { CommitOutcome } from '../model/commit';
import type { Table } from '../model/table';
import { UNATTENDED, type Task } from '../util/task';
import { stageRows, type RowWrite } from './rows';
import { CONTESTED, DEPOTS, jobs } from './shipments';

function interrupted(result: CommitOutcome): LakewrightError {
  const cause = result.outcome === 'committed' ? 'Both rivals landed.' : result.message;
  return new LakewrightError('unsafe-operation', `The race did not go as staged. ${cause}`, {
    hint: 'Something else may be writing to the demo table. Look at its history, then try again.',
  });
}

function landed(result: CommitOutcome): string {
  if (result.outcome === 'committed') return result.version ?? '';
  throw interrupted(result);
}

/** Three jobs read the same version and commit through the real path, which stops one of them. */
export async function stageRace(
  context: EngineContext,
  table: Table,
  task: Task,
): Promise<StagedRace> {
  const base = await table.snapshot(undefined, task);
  if (base.properties[RACE_PROPERTY] !== 'true') {
    throw new LakewrightError('unsafe-operation', `${table.name} is not the demo's table.`, {
      hint: 'A race replaces rows, so it runs only on shipments in the demo lake. Nothing was changed.',
    });
  }
  const { scan, carrier, customs } = jobs(context.now());
  const prepare = async (write: RowWrite) => {
    const staged = await stageRows(context, table, write, task);
    return () => staged.commit(UNATTENDED, write);
  };
  const [append, win, lose] = [
    await prepare(scan(DEPOTS[0])),
    await prepare(carrier),
    await prepare(customs),
  ];
  const [appended, won] = [landed(await append()), landed(await win())];
  const lost = await lose();
  if (lost.outcome !== 'conflicted' || !lost.fork) throw interrupted(lost);
  const retry = await stageRows(context, table, customs, UNATTENDED);
  const retried = landed(await retry.commit(UNATTENDED, customs));
  return {
    loser: customs.writer,
    fork: lost.fork,
    steps: [
      `Three jobs read version ${base.version ?? ''}.`,
      `scanner-stream appended to ${DEPOTS[0]} as version ${appended}.`,
      `${carrier.writer} rewrote ${CONTESTED}, and went on top as version ${won}.`,
      `${customs.writer} had rewritten ${CONTESTED} too, and was stopped.`,
      `It read the table again, and landed as version ${retried}.`,
    ],
  };
}

import { InvalidArgumentError, Option } from 'commander';
import { buffer } from 'node:stream/consumers';
import { MAX_TRAIL } from '../../contract/conflict-methods';
import {
  isolationLevels,
  simulatedKinds,
  type Isolation,
  type SimulatedOperation,
} from '../../contract/conflicts';
import { LakewrightError } from '../../contract/errors';
import { decodeUserText } from '../../engine/codecs/user-text';
import type { CliCommand } from '../command';
import { addressOf, choiceOption, textOption, wholeNumber, type TableOptions } from '../options';
import type { CommandSession } from '../session';
import { contentionLines, explanationLines, raceLines, whatIfLines } from '../text/conflicts';
import type { Line } from '../text/lines';

const DEFAULT_LIMIT = 1000;

interface Options extends TableOptions {
  limit?: number;
  race?: string;
  whatIf?: SimulatedOperation;
  against?: SimulatedOperation;
  isolation?: Isolation;
  deletionVectors?: 'on' | 'off';
  explain?: string;
  job?: SimulatedOperation;
}

function operation(text: string): SimulatedOperation {
  const [, word = '', rest = ''] = /^\s*(\S*)\s*(.*?)\s*$/s.exec(text) ?? [];
  const kind = simulatedKinds.find((one) => one === word.toLowerCase());
  if (!kind)
    throw new InvalidArgumentError(`It must start with one of ${simulatedKinds.join(', ')}.`);
  if (kind === 'restore' || kind === 'commit') {
    const version = rest.replace(/^to\s+/i, '');
    if (version) return { kind, version };
    throw new InvalidArgumentError(`It needs a version, as in "${kind} 7".`);
  }
  if (!rest) return { kind };
  const where = /^where\b\s*(.+)/is.exec(rest)?.[1];
  if (where && kind !== 'schema') return { kind, where };
  throw new InvalidArgumentError(
    kind === 'schema' ? 'Nothing may follow "schema".' : `Write it as "${kind} where FILTER".`,
  );
}

async function errorText(source: string): Promise<string> {
  const [{ readUserText }, { toLocation }] = await Promise.all([
    import('../../service/user-files'),
    import('../../engine/storage/locations'),
  ]);
  return source === '-'
    ? decodeUserText(await buffer(process.stdin))
    : readUserText(toLocation(source));
}

async function conflicts(
  { call, output }: CommandSession,
  table: string,
  options: Options,
): Promise<void> {
  const address = addressOf(table, options);
  const { race, whatIf: a, against: b, isolation, deletionVectors, explain, job } = options;
  if (job && explain === undefined) {
    throw new LakewrightError('invalid-input', '--job describes the job behind an exception.', {
      hint: 'Add --explain FILE.',
    });
  }
  const show = <T extends object>(result: T, lines: (result: T) => Line[]) =>
    output.result(result, lines(result));
  if (a && b) {
    const scenario = {
      a,
      b,
      isolation,
      deletionVectors: deletionVectors && deletionVectors === 'on',
    };
    show(await call('conflicts.whatIf', { address, scenario }), whatIfLines);
  } else if (a ?? b ?? isolation ?? deletionVectors) {
    throw new LakewrightError('invalid-input', 'A what-if needs both --what-if and --against.', {
      hint: `For example: --what-if "delete where id < 10" --against append`,
    });
  } else if (explain !== undefined) {
    show(
      await call('conflicts.explain', { address, text: await errorText(explain), job }),
      explanationLines,
    );
  } else if (race !== undefined) {
    show(await call('conflicts.race', { address, version: race }), raceLines);
  } else {
    const limit = options.limit ?? DEFAULT_LIMIT;
    show(await call('conflicts.history', { address, limit }), contentionLines);
  }
}

export function addConflicts(program: CliCommand): void {
  const whatIfFlags = ['whatIf', 'against', 'isolation', 'deletionVectors'];
  program
    .tableCommand('conflicts', 'Show who raced whom, and why')
    .addOption(
      new Option('--limit <N>', `look at the last N commits (default: ${DEFAULT_LIMIT})`)
        .argParser(wholeNumber(1, MAX_TRAIL))
        .conflicts(['race', 'explain', ...whatIfFlags]),
    )
    .addOption(
      textOption('--race <V>', 'explain why this commit could land').conflicts([
        'explain',
        ...whatIfFlags,
      ]),
    )
    .option('--what-if <OPERATION>', 'judge this operation, A, against another', operation)
    .option('--against <OPERATION>', 'the other operation, B', operation)
    .addOption(
      choiceOption('--isolation <LEVEL>', "for --what-if (default: the table's)", isolationLevels),
    )
    .addOption(
      choiceOption('--deletion-vectors <STATE>', "for --what-if (default: the table's)", [
        'on',
        'off',
      ]),
    )
    .addOption(
      textOption(
        '--explain <FILE>',
        "find the commit behind a writer's or a stream's exception; - reads stdin",
      ).conflicts(whatIfFlags),
    )
    .option('--job <OPERATION>', 'for --explain: what the failed job was doing', operation)
    .addHelpText(
      'after',
      `
OPERATION is append, overwrite, delete, update, merge or compaction, each with
an optional "where FILTER"; or schema, "restore V", or "commit V" for a past
commit. Nothing is written, and a verdict of conflict still exits 0.`,
    )
    .jsonOption(
      'commits, writers, partitions, hasMore; with --race: commit, fork, explanation, notes; with --what-if: titles, aFirst, bFirst, isolationLevels, remedies, notes; with --explain: engine, rule, explanation, advice, winner, evidence, basis, files, alternatives, and for a stream restarts',
    )
    .runs(conflicts);
}

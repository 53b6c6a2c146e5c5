import { Option } from 'commander';
import type { CliCommand } from '../command';
import { keyFlags, keySentence } from '../key-advice';
import { addressOf, repeatedText, type TableOptions } from '../options';
import type { CommandSession } from '../session';
import { dim } from '../text/lines';

interface Options extends TableOptions {
  remember?: string[];
  forget?: boolean;
}

async function printKey({ call, output }: CommandSession, table: string, options: Options) {
  const address = addressOf(table, options);
  const columns = options.forget ? [] : options.remember;
  if (columns) {
    const key = await call('key.remember', { address, columns });
    output.result(key, [
      [options.forget ? 'No key is remembered for this table now.' : keySentence(key)],
    ]);
    return;
  }
  const known = await call('key.get', { address });
  const key = known.source ? known : await call('key.suggest', { address });
  output.result(key, [[keySentence(key)]]);
  if (key.source === 'data')
    output.text([[dim(`To keep it, add ${keyFlags('--remember', key)}.`)]]);
}

export function addKey(program: CliCommand): void {
  program
    .tableCommand('key', "Show, suggest or remember the columns that tell a table's rows apart")
    .option('--remember <COLUMN>', 'keep this key in your settings; repeatable', repeatedText)
    .addOption(new Option('--forget', 'forget the remembered key').conflicts('remember'))
    .jsonOption('columns, source')
    .runs(printKey);
}

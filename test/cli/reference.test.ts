import type { Command } from 'commander';
import { expect, test } from 'vitest';
import { createProgram } from '../../src-main/cli/program';
import type { CommandSession } from '../../src-main/cli/session';

function help(command: Command) {
  let text = '';
  command.configureOutput({
    writeOut: (part) => (text += part),
    getOutHelpWidth: () => 100,
    getOutHasColors: () => false,
  });
  command.outputHelp();
  return `\`\`\`text\n${text}\`\`\`\n`;
}

function sections(parent: Command, prefix = ''): string[] {
  return parent.commands.flatMap((command) =>
    command.commands.length > 0
      ? sections(command, `${command.name()} `)
      : [`## ${prefix}${command.name()}\n`, help(command)],
  );
}

test('docs/cli.md is the current help (`npm run docs:cli` writes it)', async () => {
  const program = createProgram({} as CommandSession);
  const page = [
    '# Command line\n',
    '`lakewright` runs on plain Node, without Electron, and calls the same service as the app. In a\n' +
      'clone, `npm run build && npm link` puts it on your path. This page is generated from its help.\n',
    help(program),
    ...sections(program),
  ];
  await expect(page.join('\n')).toMatchFileSnapshot('../../docs/cli.md');
});

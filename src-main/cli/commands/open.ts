import { LakewrightError } from '../../contract/errors';
import type { CliCommand } from '../command';
import { nonEmpty } from '../options';
import { readablePath } from '../paths';
import type { CommandSession } from '../session';
import { serve } from './serve';

/** Gives the reason why there could be no window, or null once the user has closed it. */
async function tryDesktop(
  { output, interrupted }: CommandSession,
  paths: string[],
): Promise<string | null> {
  const { findElectron, runApp } = await import('../electron');
  const electron = await findElectron(
    () => output.note([['Downloading Electron for this first start.']]),
    interrupted,
  );
  if (interrupted.aborted) return null;
  if ('obstacle' in electron) return electron.obstacle;
  output.note([[`Opening ${paths[0] ?? 'Lakewright'}.`]]);
  const failure = await runApp(electron.binary, paths, interrupted);
  if (!failure) return null;
  if (failure.atStart) return `Electron could not start (${failure.cause})`;
  throw new LakewrightError('internal', `The app stopped unexpectedly (${failure.cause}).`);
}

async function open(session: CommandSession, input: string | undefined): Promise<void> {
  const paths = input ? [(await readablePath(input)).path] : [];
  const obstacle = await tryDesktop(session, paths);
  if (obstacle === null) {
    session.output.members({ url: null, port: null, paths });
    return;
  }
  session.output.note([[`${obstacle}, so Lakewright will run in your browser instead.`]]);
  await serve(session, paths);
}

export function addOpen(program: CliCommand): void {
  program
    .command('open')
    .summary('Open the app; `lakewright [PATH]` does the same')
    .description('Open the app. With no display or no Electron, serve it to a browser instead.')
    .argument('[PATH]', 'a lake or a table', nonEmpty)
    .jsonOption('url and port (null unless served), paths')
    .runs(open);
}

import { once } from 'node:events';
import type { CliCommand } from '../command';
import { repeatedText, wholeNumber } from '../options';
import { readableFolder } from '../paths';
import type { CommandSession } from '../session';
import { bold, dim } from '../text/lines';

/** Serves until interrupted. */
export async function serve(
  { output, interrupted }: CommandSession,
  inputs: string[],
  port = 0,
): Promise<void> {
  const paths = await Promise.all(inputs.map(readableFolder));
  const { startServer } = await import('../../server/server');
  const server = await startServer({ paths, port, warn: (message) => output.warn({ message }) });
  output.result({ url: server.url, port: server.port, paths }, [
    [
      paths.length > 0
        ? `Serving ${paths.join(', ')} at`
        : 'No folder was named, so serving only the demo lake at',
    ],
    [],
    ['  ', bold(server.url)],
    [],
    [dim('Whoever has this address can read and change those tables as you.')],
    [
      dim(
        `From another machine, first run: ssh -N -L ${server.port}:127.0.0.1:${server.port} THIS_HOST`,
      ),
    ],
    [dim('Press Ctrl-C to stop.')],
  ]);
  await output.finish();
  if (!interrupted.aborted) await once(interrupted, 'abort');
  await server.close();
}

export function addServe(program: CliCommand): void {
  program
    .command('serve')
    .summary('Serve the app to a browser, on loopback')
    .description(
      'Serve the app to a browser, on loopback only and behind a random token. The browser can open ' +
        'only these folders, and reach only the catalogs that `lakewright catalogs` lists.',
    )
    .argument('[PATH...]', 'the folders to serve (default: only the demo lake)', repeatedText)
    .option('--port <N>', 'the port to listen on (default: any free one)', wholeNumber(0, 65_535))
    .jsonOption('url, port, paths')
    .runs((session, paths: string[] | undefined, { port }: { port?: number }) =>
      serve(session, paths ?? [], port),
    );
}

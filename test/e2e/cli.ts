import { cliPath } from '../support/build';
import { cliThread } from '../support/cli-thread.mjs';

let thread: ReturnType<typeof cliThread> | undefined;

/** The output of a command that must succeed. */
export function cli(...args: string[]): string {
  const { code, stdout, stderr } = (thread ??= cliThread(cliPath)).runSync(args, {
    ...process.env,
  });
  if (code !== 0) throw new Error(`lakewright ${args.join(' ')} exited with ${code}:\n${stderr}`);
  return stdout;
}

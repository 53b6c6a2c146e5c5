#!/usr/bin/env node
import { CommanderError } from 'commander';
import { inspect } from 'node:util';
import { toErrorData, type ErrorData } from '../contract/errors';
import { fileError } from '../engine/storage/file-errors';
import { withLakeCommand } from './commands/lake';
import { exitCodeOf } from './exit-codes';
import { Printer } from './output';
import { createProgram, withDefaultCommand } from './program';
import { CommandSession } from './session';

const args = process.argv.slice(2);
// Known before parsing, so that a usage error is JSON too.
const options = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
const session = new CommandSession(new Printer(options.includes('--json')));

function usageError({ code, message }: CommanderError): ErrorData {
  const cause = code === 'commander.help' ? 'name a command' : message.replace(/^error: /, '');
  return { code: 'invalid-input', message: cause, hint: 'Add --help to see how to use it.' };
}

function report(error: unknown): void {
  if (error instanceof CommanderError && error.exitCode === 0) return;
  const data = error instanceof CommanderError ? usageError(error) : toErrorData(error);
  session.output.error(data);
  if (process.env.LAKEWRIGHT_DEBUG) console.error(inspect(error, { depth: 4 }));
  session.exitCode = exitCodeOf(data.code);
}

/** A closed pipe, as after `| head`, is not an error. A full disk is. */
function reportLostOutput(): void {
  const reason = session.output.broken.reason as NodeJS.ErrnoException | undefined;
  if (!reason || reason.code === 'EPIPE') return;
  const error = fileError(reason, 'write', 'the output');
  if (session.commitSent) session.output.warn(error.data);
  else report(error);
}

async function exit(): Promise<void> {
  await session.close().catch((error: unknown) => session.output.warn(toErrorData(error)));
  await session.output.finish();
  reportLostOutput();
  process.exit(session.exitCode);
}

/** A second signal kills slow work. An immediate repeat is ignored, since npm sends one. */
function interrupt(signal: NodeJS.Signals): void {
  session.interrupt();
  if (session.canBeKilled) setTimeout(() => process.off(signal, interrupt), 1000).unref();
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, interrupt);
process.on('uncaughtException', (error) => {
  report(error);
  // A commit in flight goes on to report its outcome.
  if (!session.commitSent) void exit();
});

const program = createProgram(session);
const words = withLakeCommand(program, withDefaultCommand(program, args));
await program.parseAsync(words, { from: 'user' }).catch(report);
await exit();

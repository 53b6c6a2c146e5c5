// Runs the built command line again and again in one thread, which loads the engine only once.
import { once } from 'node:events';
import { pathToFileURL } from 'node:url';
import {
  isMainThread,
  MessageChannel,
  receiveMessageOnPort,
  Worker,
  workerData,
} from 'node:worker_threads';

const TIMEOUT_MS = 4 * 60_000;

/** A run takes `args` and `env`, and gives `code`, `stdout` and `stderr`. Runs take turns. */
export function cliThread(cliPath, cwd = process.cwd()) {
  const { port1: port, port2 } = new MessageChannel();
  const ended = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(new URL(import.meta.url), {
    workerData: { cliPath, cwd, port: port2, ended },
    transferList: [port2],
    execArgv: [],
  });
  worker.unref();
  let previous = Promise.resolve();
  return {
    run(args, env) {
      return (previous = previous.then(async () => {
        port.postMessage({ args, env });
        return (await once(port, 'message'))[0];
      }));
    },
    runSync(args, env) {
      Atomics.store(ended, 0, 0);
      port.postMessage({ args, env });
      if (Atomics.wait(ended, 0, 0, TIMEOUT_MS) === 'timed-out')
        throw new Error(`lakewright ${args.join(' ')} did not end.`);
      return receiveMessageOnPort(port).message;
    },
  };
}

let runs = 0;

async function runHere({ args, env }) {
  const chunks = { stdout: [], stderr: [] };
  for (const [name, list] of Object.entries(chunks)) {
    process[name].removeAllListeners('error').write = (chunk, done) => {
      list.push(Buffer.from(chunk));
      done?.();
      return true;
    };
  }
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.argv = [process.execPath, workerData.cliPath, ...args];
  const code = await new Promise((exit) => {
    process.exit = exit;
    // The query makes the entry run again. The modules that it imports stay loaded.
    import(`${pathToFileURL(workerData.cliPath)}?${runs++}`).catch((error) => {
      process.stderr.write(String(error.stack));
      exit(1);
    });
  });
  for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP', 'uncaughtException'])
    process.removeAllListeners(event);
  const text = (name) => Buffer.concat(chunks[name]).toString();
  return { code, stdout: text('stdout'), stderr: text('stderr') };
}

if (!isMainThread && workerData?.cliPath) {
  const { cwd, port, ended } = workerData;
  process.cwd = () => cwd;
  port.on('message', async (run) => {
    port.postMessage(await runHere(run));
    Atomics.store(ended, 0, 1);
    Atomics.notify(ended, 0);
  });
}

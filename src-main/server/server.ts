import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { LakewrightError, messageOf } from '../contract/errors';
import { makeScratchFolder } from '../engine/storage/scratch';
import { EngineThread } from '../ipc/engine-thread';
import { windowApi } from '../ipc/window-api';
import { dataFolder } from '../shell/data-folder';
import { SettingsStore } from '../shell/settings';
import { Downloads } from './downloads';
import { respond } from './routes';
import { browserHandlers, rootsOf } from './shell-handlers';

const LOOPBACK = '127.0.0.1';

interface ServerOptions {
  /** Absolute folders. */
  paths: string[];
  /** 0 takes any free port. */
  port: number;
  warn: (message: string) => void;
}

export interface RunningServer {
  /** The token is in the fragment, which a browser never sends, and so nothing logs. */
  url: string;
  port: number;
  /** Waits for commits in flight. */
  close(): Promise<void>;
}

async function listen(server: Server, port: number): Promise<number> {
  try {
    await once(server.listen(port, LOOPBACK), 'listening');
    return (server.address() as AddressInfo).port;
  } catch (error) {
    const isTaken = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    const reason = isTaken ? 'another program is using it' : messageOf(error);
    throw new LakewrightError('invalid-input', `Cannot listen on port ${port}: ${reason}.`, {
      hint: 'Choose another with --port, or leave it out to take a free one.',
    });
  }
}

export async function startServer({ paths, port, warn }: ServerOptions): Promise<RunningServer> {
  const store = await SettingsStore.open(join(dataFolder(), 'browser-settings.json'), warn);
  const downloads = new Downloads(await makeScratchFolder());
  const engine = new EngineThread({ roots: rootsOf(paths), dataDir: dataFolder() });
  const api = windowApi(engine.send, browserHandlers(paths, engine.call, store, downloads));
  const token = randomBytes(24).toString('base64url');
  const server = createServer((request, response) => {
    void respond({ token, api, downloads }, request, response);
  });

  const close = async () => {
    server.close();
    await Promise.all([engine.close(), store.flush()]);
    // Lets the last answers, a commit's among them, reach their sockets.
    await setImmediate();
    server.closeAllConnections();
    await downloads.discard();
  };

  try {
    const taken = await listen(server, port);
    return { url: `http://${LOOPBACK}:${taken}/#token=${token}`, port: taken, close };
  } catch (error) {
    await close();
    throw error;
  }
}

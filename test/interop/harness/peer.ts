import { spawn } from 'node:child_process';
import { openSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { stringify } from 'lossless-json';
import { HARNESS, JARS, PYTHON, TOOLS } from './install';
import { parseExact } from './rows';

export interface PeerAddress {
  port: number;
  token: string;
  pid: number;
}

const ENVIRONMENT = {
  AWS_EC2_METADATA_DISABLED: 'true',
  LAKEWRIGHT_SPARK_JARS: JARS,
  // Java takes the encoding of file names from the locale.
  LC_ALL: 'C.UTF-8',
  TZ: 'UTC',
};

/** A peer ends with this process unless it is kept. */
export async function startPeer(name: string, lifetime: 'run' | 'kept') {
  const log = join(TOOLS, `${name}.log`);
  const isKept = lifetime === 'kept';
  const child = spawn(PYTHON, [join(HARNESS, 'peer.py'), ...(isKept ? ['--keep'] : [])], {
    env: { ...process.env, ...ENVIRONMENT },
    stdio: [isKept ? 'ignore' : 'pipe', 'pipe', openSync(log, 'w')],
    detached: isKept,
  });
  child.unref();
  for await (const line of child.stdout ? createInterface(child.stdout) : []) {
    child.stdout?.destroy();
    return { address: JSON.parse(line) as PeerAddress, stop: () => void child.stdin?.end() };
  }
  throw new Error(`The ${name} peer did not start. See ${log}.`);
}

export function ask<T>({ port, token }: PeerAddress, message: object): Promise<T> {
  return new Promise((resolve, reject) => {
    const headers = { authorization: token };
    request({ host: '127.0.0.1', port, method: 'POST', headers, agent: false }, (response) => {
      text(response)
        .then((body) => {
          if (response.statusCode !== 200) throw new Error(body);
          return parseExact(body) as T;
        })
        .then(resolve, reject);
    })
      .on('error', reject)
      .end(stringify(message));
  });
}

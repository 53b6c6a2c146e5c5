import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { ensure, run, TOOLS } from '../../interop/harness/install';

const HERE = fileURLToPath(new URL('.', import.meta.url));
const VENV = join(TOOLS, 'glue');
const PYTHON = join(VENV, process.platform === 'win32' ? 'Scripts/python' : 'bin/python');

export function installGlue() {
  ensure(VENV, join(HERE, 'glue.txt'), 'the Glue emulator', (requirements) => {
    run('python3', '-m', 'venv', VENV);
    run(PYTHON, '-m', 'pip', 'install', '--quiet', '--no-compile', '-r', requirements);
  });
}

/** A server that takes only requests signed for `service`. With `upstream`, it passes them on. */
export async function startSigned(service, upstream?) {
  installGlue();
  const [secret, token] = [randomBytes(30).toString('base64'), randomBytes(30).toString('base64')];
  const account = { key: 'LAKEWRIGHT', secret, token, region: 'eu-west-2', service };
  const script = [join(HERE, 'glue_server.py'), JSON.stringify(account)];
  const server = spawn(PYTHON, [...script, ...(upstream ? [upstream] : [])], {
    env: { AWS_EC2_METADATA_DISABLED: 'true' },
  });
  let log = '';
  server.stderr.on('data', (text) => (log += text));
  const ended = once(server, 'close');
  const [line] = await Promise.race([
    once(createInterface(server.stdout), 'line'),
    ended.then(() => [undefined]),
  ]);
  if (!line) throw new Error(`The Glue emulator did not start:\n${log}`);
  const { port, packages } = JSON.parse(line);
  return {
    ...account,
    uri: `http://127.0.0.1:${port}`,
    /** The folder that holds boto3, which PyIceberg needs for Glue. */
    packages,
    /** The sign-in, in PyIceberg's terms. */
    signIn: {
      'client.region': account.region,
      'client.access-key-id': account.key,
      'client.secret-access-key': secret,
      'client.session-token': token,
    },
    async stop() {
      server.stdin.end();
      await ended;
    },
  };
}

/** The same catalog as its settings give, as one URI. */
export function glueUri(settings) {
  return `glue://?${new URLSearchParams(settings).toString()}`;
}

export const isUpdate = ({ headers }) => headers['x-amz-target'] === 'AWSGlue.UpdateTable';

/** An error as Glue words it. */
export function glueFailure(status, name, message = 'Injected') {
  const body = JSON.stringify({ __type: `com.amazonaws.glue#${name}`, Message: message });
  return { status, headers: {}, body };
}

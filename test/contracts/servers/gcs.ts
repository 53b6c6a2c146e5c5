import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ensure, TOOLS } from '../../interop/harness/install';
import { unusedPort } from './loopback';
import { freshName, startServer } from './object-stores';

process.env.METADATA_SERVER_DETECTION = 'none';

const FAKE_GCS = join(TOOLS, 'fake-gcs');
const OURS = join(import.meta.dirname, 'fake-gcs');
const CLIENT_IMPORT =
  /"(?:cloud\.google\.com\/go|golang\.org\/x\/oauth2|google\.golang\.org\/api)\/(\w+)(?:\/v2)?"/g;

/** Builds the server from its own source, with `clients.go` for Google's client libraries. */
function installFakeGcs() {
  ensure(FAKE_GCS, join(OURS, 'module.txt'), 'fake-gcs-server', (manifest) => {
    const env = { ...process.env, CGO_ENABLED: '0', GOPATH: join(FAKE_GCS, 'go') };
    const go = (cwd, verb, ...args) =>
      String(execFileSync('go', [...verb.split(' '), '-modcacherw', ...args], { cwd, env }));
    const module = readFileSync(manifest, 'utf8').trim();
    const { Dir, Path } = JSON.parse(go(FAKE_GCS, 'mod download', '-json', module));
    for (const name of readdirSync(Dir, { recursive: true }) as string[]) {
      if (!name.endsWith('.go')) continue;
      const source = readFileSync(join(Dir, name), 'utf8');
      rmSync(join(Dir, name));
      writeFileSync(join(Dir, name), source.replace(CLIENT_IMPORT, `$1 "${Path}/clients"`));
    }
    cpSync(join(OURS, 'clients.go'), join(Dir, 'clients/clients.go'));
    cpSync(join(OURS, 'main.go'), join(Dir, 'serve/main.go'));
    const unoptimised = ['-gcflags=all=-N -l -dwarf=false', '-ldflags=-s -w'];
    go(Dir, 'build', ...unoptimised, '-o', join(FAKE_GCS, 'serve'), './serve');
    rmSync(env.GOPATH, { recursive: true });
  });
}

/** The emulator enforces preconditions and keeps versions. It checks no credentials. */
export async function startFakeGcs() {
  installFakeGcs();
  const address = `127.0.0.1:${await unusedPort()}`;
  const endpoint = `http://${address}`;
  return {
    endpoint,
    stop: await startServer(join(FAKE_GCS, 'serve'), [address], {}, 'listening'),
    env: (through = endpoint) => ({
      CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE: through,
      GOOGLE_OAUTH_ACCESS_TOKEN: 'a-token-for-the-emulator',
    }),
    async newBucket({ versioned = false } = {}) {
      const name = freshName();
      const body = JSON.stringify({ name, versioning: { enabled: versioned } });
      const reply = await fetch(`${endpoint}/storage/v1/b`, { method: 'POST', body });
      if (!reply.ok) throw new Error(await reply.text());
      return `gs://${name}`;
    },
  };
}

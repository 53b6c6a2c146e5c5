import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { electronFolder } from '../setup/electron.mjs';
import { manifest } from '../setup/packages.mjs';
import { run } from './machine';

const ZIP = `import pathlib, sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as archive:
    for path in filter(pathlib.Path.is_file, pathlib.Path().rglob("*")): archive.write(path)`;

/** Stands in, on loopback, for the host that Electron is downloaded from. It offers the local one. */
export async function startElectronMirror(folder: string) {
  const name = `electron-v${manifest.dependencies.electron}-linux-${process.arch}.zip`;
  await run(electronFolder(), 'python3', ['-c', ZIP, join(folder, name)]);
  const zip = readFileSync(join(folder, name));
  const sums = `${createHash('sha256').update(zip).digest('hex')} *${name}\n`;
  const server = createServer(({ url = '' }, response) => {
    const body = url.endsWith(name) ? zip : url.endsWith('SHASUMS256.txt') ? sums : null;
    response.writeHead(body && !url.startsWith('/broken') ? 200 : 404).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  return {
    env: (path = '') => ({
      ELECTRON_MIRROR: `http://127.0.0.1:${port}/${path}`,
      electron_use_remote_checksums: '1',
    }),
    stop: () => void server.close(),
  };
}

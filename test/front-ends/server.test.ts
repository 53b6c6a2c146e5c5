import { once } from 'node:events';
import { existsSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { decodeRows } from '../../src-main/contract/rows';
import { cliText, refusal, scratchFolder, startServing, type RunOptions } from '../support/cli';
import { BIG_ID, commitFile, ordersTable } from '../support/orders';

async function serveOrders(options?: RunOptions) {
  const table = await ordersTable();
  const server = await startServing(['serve', dirname(table)], options);
  return { ...server, table, address: { table } };
}

/** Unlike fetch, this sends any header and any path as given. */
async function statusOf(port: string, path: string, headers = {}, body?: string) {
  const method = body === undefined ? 'GET' : 'POST';
  const [response] = await once(
    request({ host: '127.0.0.1', port, path, method, headers }).end(body),
    'response',
  );
  return response.resume().statusCode;
}

describe('the server', () => {
  test('wants its token, a loopback Host and its own Origin', async () => {
    const { port, token, origin } = await serveOrders();
    const authorization = `Bearer ${token}`;
    const startup = (headers: object, body = '{}') =>
      statusOf(port, '/api/shell.startup', headers, body);
    expect(await startup({ authorization, origin })).toBe(200);
    expect(
      await startup({ authorization, host: 'localhost:9000', origin: 'http://localhost:9000' }),
    ).toBe(200);
    expect(await startup({})).toBe(401);
    expect(await startup({ authorization: `${authorization}x` })).toBe(401);
    expect(await startup({ authorization, host: 'localhost.example' })).toBe(403);
    expect(await startup({ authorization, origin: 'http://127.0.0.1:1' })).toBe(403);
    expect(await startup({ authorization, origin: 'null' })).toBe(403);
    expect(await startup({ authorization }, '{')).toBe(400);
    expect(await startup({ authorization }, ' '.repeat(9_000_000))).toBe(413);
    expect(await statusOf(port, '/', { host: 'lake.example' })).toBe(403);
  });

  test('serves the page under its policy, and no other file', async () => {
    const { port, origin, token } = await serveOrders();
    const page = await fetch(origin);
    expect(page.headers.get('content-security-policy')).toContain(
      "default-src 'none'; script-src 'self';",
    );
    expect([page.status, (await page.text()).includes(token)]).toEqual([200, false]);
    for (const path of [
      '/../main/cli.js',
      '/%2e%2e/main/cli.js',
      '/assets/..%2f..%2fmain/cli.js',
      '/download/x',
    ]) {
      expect(await statusOf(port, path), path).toBe(404);
    }
  });

  test('is confined to the folders that it was given', async () => {
    const { send, table } = await serveOrders();
    const outside = await ordersTable();
    symlinkSync(outside, join(dirname(table), 'link'));
    const codeOf = (method: string, input: object) => send(method, input).catch(({ code }) => code);
    for (const path of [outside, join(dirname(table), 'link'), `${table}/../..`]) {
      expect(await codeOf('table.info', { address: { table: path } }), path).toBe('outside-roots');
      expect(await codeOf('lake.tables', { path }), path).toBe('outside-roots');
    }
    expect(await codeOf('catalog.tables', { catalog: `sqlite:///${outside}/c.db` })).toBe(
      'outside-roots',
    );
    expect(await codeOf('shell.openDemo', {})).toBe('outside-roots');
    expect(await codeOf('demo.create', { path: join(dirname(table), 'new') })).toBe(
      'invalid-input',
    );
  });

  test('reaches only the catalogs that its user configured', async () => {
    const requests: unknown[] = [];
    const catalog = createServer(
      ({ url }, response) => void (requests.push(url), response.writeHead(404).end()),
    );
    await once(catalog.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void catalog.close());
    const host = `127.0.0.1:${(catalog.address() as AddressInfo).port}`;
    const { send, address } = await serveOrders({
      env: { PYICEBERG_CATALOG__OURS__URI: `http://${host}/ours` },
    });

    for (const uri of [`http://${host}/theirs`, `postgresql://user@${host}/db`]) {
      const calls = [
        send('catalog.attach', { uri }),
        send('catalog.tables', { catalog: uri }),
        send('table.info', { address: { table: 'a.b', catalog: uri } }),
        send('catalog.locate', { address, catalog: uri }),
      ];
      expect((await Promise.allSettled(calls)).map(({ status }) => status)).toEqual(
        Array(4).fill('rejected'),
      );
    }
    expect(requests).toEqual([]);
    await expect(send('catalog.tables', { catalog: 'ours' })).rejects.toHaveProperty(
      'code',
      'catalog-failed',
    );
    expect(requests[0]).toMatch(/^\/ours\/v1\/config/);
  });

  test('says when its port is taken', async () => {
    const { port } = await serveOrders();
    expect(await refusal(['serve', '--port', port])).toContain('another program is using it');
  });
});

describe('a browser', () => {
  test('gets exact rows, and can cancel', async () => {
    const { send, address } = await serveOrders();
    const page = await send('rows.page', {
      address,
      at: '2',
      where: 'id > 2',
      offset: 0,
      limit: 9,
    });
    expect(decodeRows(page)).toEqual([[BIG_ID, '12345678901234567890123.45', '=1+1\x1b[2J\n']]);

    const sql = 'select sum(range) from range(1000000000000000)';
    const endless = send(
      'rows.query',
      { address, sql, limit: 1 },
      { signal: AbortSignal.timeout(500) },
    );
    await expect(endless).rejects.toHaveProperty('code', 'cancelled');
    expect(await send('rows.count', { address })).toBe(3);
  });

  test('downloads an export and a plan, once each, and nothing is left behind', async () => {
    const temporary = scratchFolder();
    const { send, address, origin, table, stop } = await serveOrders({
      env: { TMPDIR: temporary },
    });
    const rows = await send('shell.exportRows', { address, at: '1', format: 'csv' });
    expect(rows.name).toBe('orders-1.csv');
    expect(await (await fetch(origin + rows.url)).text()).toBe(
      await cliText('export', table, '--at', '1', '--format', 'csv'),
    );
    expect((await fetch(origin + rows.url)).status).toBe(404);

    const plan = await send('plan.create', { address, intent: { kind: 'restore', to: '1' } });
    const { url } = await send('shell.savePlan', { address, plan });
    const file = join(scratchFolder(), 'plan.json');
    writeFileSync(file, await (await fetch(origin + url)).text());
    expect(await cliText('apply', file)).toContain(plan.summary);

    await send('shell.exportRows', { address, format: 'parquet' });
    expect((await stop()).code).toBe(0);
    expect(readdirSync(temporary)).toEqual([]);
    await expect(send('rows.count', { address })).rejects.toHaveProperty('code', 'engine-stopped');
  });
});

describe('a commit in flight', () => {
  async function restore(fault: string) {
    const server = await serveOrders({ fault });
    const { send, address } = server;
    const plan = await send('plan.create', { address, intent: { kind: 'restore', to: '1' } });
    return { ...server, result: await send('plan.apply', { address, plan }) };
  }

  test('finishes, and is reported, when the server is stopped', async () => {
    const { result, ended, table } = await restore('interrupt');
    expect(result).toMatchObject({ outcome: 'committed', version: '4' });
    expect([(await ended).code, existsSync(commitFile(table, 4))]).toEqual([0, true]);
  });

  test('has an unknown outcome when the engine dies, and the engine starts again', async () => {
    const { result, send, address } = await restore('engine-death');
    expect(result.outcome).toBe('unknown');
    expect(await send('table.status', { address })).toMatchObject({ version: '4' });
  });
});

import { createServer, request as httpRequest } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect, createServer as createTcpServer } from 'node:net';
import { buffer, text } from 'node:stream/consumers';
import { serveDuringTest } from './loopback';

/** Answers of an interceptor: cut the connection, or leave it open and say nothing. */
export const HANG_UP = Symbol('hang up');
export const STAY_SILENT = Symbol('stay silent');

export function json(status, body, headers = {}) {
  return { status, headers, body: JSON.stringify(body) };
}

export function failure(status, message = 'Injected') {
  return json(status, { error: { message, type: 'Injected', code: status } });
}

export function isCommit({ method, url }) {
  return method === 'POST' && /\/tables\/[^/]+$/.test(url);
}

const catalogHeaders = ({ etag }) => ({
  'content-type': 'application/json',
  ...(etag && { etag }),
});

function forward(upstream, { method, url, headers, body }, keep = catalogHeaders) {
  return new Promise((resolve, reject) => {
    httpRequest(upstream, { method, path: url, headers, agent: false }, (response) => {
      const { statusCode: status, headers: given } = response;
      buffer(response).then(
        (bytes) => resolve({ status, headers: keep(given), body: bytes }),
        reject,
      );
    })
      .on('error', reject)
      .end(body);
  });
}

/**
 * Stands in front of a REST server. `intercept(request, pass)` answers each request, and
 * `pass(changes)` gets the server's own answer.
 */
export async function startHttpProxy(upstream, intercept = (_request, pass) => pass(), tls?) {
  const requests = [];
  const server = tls ? createSecureServer(tls) : createServer();
  server.on('request', async (incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const request = { method, url, headers, body: await text(incoming) };
    requests.push(request);
    const pass = (changes) => forward(upstream, { ...request, ...changes });
    const answer = await intercept(request, pass);
    request.status = answer.status;
    if (answer === HANG_UP) incoming.socket.destroy();
    else if (answer !== STAY_SILENT)
      outgoing.writeHead(answer.status, answer.headers).end(answer.body);
  });
  const { port, stop } = await serveDuringTest(server);
  return { uri: `${tls ? 'https' : 'http'}://127.0.0.1:${port}`, requests, stop };
}

/** An error as S3 words it. */
export function s3Failure(status, code, headers = {}, members = '') {
  return { status, headers, body: `<Error><Code>${code}</Code>${members}</Error>` };
}

/** Like `startHttpProxy`, for an object store: bodies are bytes, and signed headers go through unchanged. */
export async function startStoreProxy(upstream, intercept = (_request, pass) => pass()) {
  const requests = [];
  const server = createServer(async (incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const request = { method, url, headers, body, bytes: 0 };
    requests.push(request);
    const answer = await intercept(request, () => forward(upstream, request, (all) => all));
    request.bytes = answer.body?.length ?? 0;
    if (answer === HANG_UP) incoming.socket.destroy();
    else if (answer.cutShort)
      outgoing
        .writeHead(answer.status, answer.headers)
        .write(answer.body.subarray(0, 1), () => incoming.socket.destroy());
    else
      outgoing
        .writeHead(answer.status, { ...answer.headers, connection: 'keep-alive' })
        .end(answer.body);
  });
  const { port, stop } = await serveDuringTest(server);
  return {
    uri: `http://127.0.0.1:${port}${new URL(upstream).pathname.replace(/\/$/, '')}`,
    requests,
    stop,
  };
}

/** Passes everything on, but lets `fault(pass)` answer the first commit. */
export function onFirstCommit(fault) {
  let commits = 0;
  return (request, pass) => (isCommit(request) && ++commits === 1 ? fault(pass) : pass());
}

/** Stands in front of PostgreSQL, and cuts the connection `before` or `after` the first swap. */
export async function startSwapCutter(upstreamPort, moment) {
  let swaps = 0;
  const server = createTcpServer((client) => {
    const upstream = connect(upstreamPort, '127.0.0.1');
    let toDelete = false;
    const cut = () => [client, upstream].forEach((socket) => socket.destroy());
    for (const socket of [client, upstream]) socket.on('error', cut).on('close', cut);
    client.on('data', (bytes) => {
      toDelete ||= bytes.includes('UPDATE iceberg_tables') && ++swaps === 1;
      if (toDelete && moment === 'before') cut();
      else upstream.write(bytes);
    });
    upstream.on('data', (bytes) => {
      if (!toDelete) client.write(bytes);
      // ReadyForQuery, which follows the commit.
      else if (bytes.includes('Z\0\0\0\x05I')) cut();
    });
  });
  return { ...(await serveDuringTest(server)), swaps: () => swaps };
}

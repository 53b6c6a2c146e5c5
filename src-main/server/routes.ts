import type { IncomingMessage, ServerResponse } from 'node:http';
import { toErrorData } from '../contract/errors';
import { CALL_ROUTE, DOWNLOAD_ROUTE } from '../contract/transport/http';
import { answerLine } from '../contract/transport/lines';
import { answer, type Send } from '../contract/transport/messages';
import { readAsset, securityHeaders } from '../shell/assets';
import type { Downloads } from './downloads';
import { checkSource, checkToken, HttpRefusal } from './guards';

const MAX_BODY_BYTES = 8 * 1024 * 1024;
const linesHeader = { 'content-type': 'application/x-ndjson' };

export interface Routes {
  token: string;
  api: Send;
  downloads: Downloads;
}

async function readJson(request: IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = [];
  let size = 0;
  // Read to the end even when too large, or the client would see a reset and not the reason.
  for await (const chunk of request as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (size > MAX_BODY_BYTES) throw new HttpRefusal(413, 'The request is larger than 8 MiB.');
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    throw new HttpRefusal(400, 'The request is not JSON.');
  }
}

async function call(run: Send, method: string, request: IncomingMessage, response: ServerResponse) {
  const hungUp = new AbortController();
  response.on('close', () => hungUp.abort());
  const input = await readJson(request);
  response.writeHead(200, linesHeader);
  await answer(
    (options) => run(method, input, options),
    hungUp.signal,
    (reply) => response.write(answerLine(reply)),
  );
  response.end();
}

async function route(routes: Routes, request: IncomingMessage, response: ServerResponse) {
  checkSource(request);
  const [path = ''] = (request.url ?? '').split('?');
  if (request.method === 'POST' && path.startsWith(CALL_ROUTE)) {
    checkToken(request, routes.token);
    return call(routes.api, path.slice(CALL_ROUTE.length), request, response);
  }
  if (request.method !== 'GET') throw new HttpRefusal(405, 'This method is not allowed here.');
  if (path.startsWith(DOWNLOAD_ROUTE)) {
    return routes.downloads.send(path.slice(DOWNLOAD_ROUTE.length), response);
  }
  // The page itself holds no data, so it needs no token.
  const asset = await readAsset(path);
  if (!asset) throw new HttpRefusal(404, 'There is no such page.');
  response.writeHead(200, asset.headers).end(asset.body);
}

/** Never rejects. */
export async function respond(routes: Routes, request: IncomingMessage, response: ServerResponse) {
  for (const [name, value] of Object.entries(securityHeaders)) response.setHeader(name, value);
  try {
    await route(routes, request, response);
  } catch (error) {
    if (response.headersSent) {
      response.destroy();
      return;
    }
    response
      .writeHead(error instanceof HttpRefusal ? error.status : 500, linesHeader)
      .end(answerLine({ type: 'error', error: toErrorData(error) }));
  }
}

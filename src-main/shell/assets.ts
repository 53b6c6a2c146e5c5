import { readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';

const rendererFolder = join(import.meta.dirname, '../renderer');

const contentTypes: Partial<Record<string, string>> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
  '.woff2': 'font/woff2',
};

/** Styles may be inline because the SQL editor and floating menus write their own. */
const contentSecurityPolicy = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data:",
  "font-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

export const securityHeaders = {
  'content-security-policy': contentSecurityPolicy,
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'cache-control': 'no-store',
};

/** No part may start with a dot, and nothing is unescaped, so no path leaves the folder. */
const PLAIN_PATH = /^(\/[\w-][\w.-]*)+$/;

/** A file of the built renderer, by its path in a URL. Null if there is none. */
export async function readAsset(urlPath: string) {
  const path = urlPath === '/' ? '/index.html' : urlPath;
  const type = contentTypes[extname(path)];
  if (!type || !PLAIN_PATH.test(path)) return null;
  const body = await readFile(join(rendererFolder, path)).catch(() => null);
  return body && { body, headers: { ...securityHeaders, 'content-type': type } };
}

import { app, protocol, session } from 'electron';
import { readAsset } from './assets';

const SCHEME = 'lakewright';
export const APP_ORIGIN = `${SCHEME}://app`;

const isOurs = (url: string) => url.startsWith(`${APP_ORIGIN}/`);
const isCopying = (permission: string) => permission === 'clipboard-sanitized-write';

/** Must run before the app is ready. */
export function restrictChromium(): void {
  protocol.registerSchemesAsPrivileged([
    { scheme: SCHEME, privileges: { standard: true, secure: true } },
  ]);
  // Only the engine, through Node, has any business on the network.
  app.commandLine.appendSwitch('host-resolver-rules', 'MAP * ~NOTFOUND');
  app.commandLine.appendSwitch('no-proxy-server');
  app.on('session-created', (created) => {
    // With any language set, Chromium downloads its dictionary.
    created.setSpellCheckerEnabled(false);
    created.setSpellCheckerLanguages([]);
  });
  app.on('web-contents-created', (_, contents) => {
    contents.on('will-frame-navigate', (event) => event.preventDefault());
    contents.on('will-attach-webview', (event) => event.preventDefault());
    contents.setWindowOpenHandler(() => ({ action: 'deny' }));
    contents.setWebRTCIPHandlingPolicy('disable_non_proxied_udp');
  });
}

/** Serves the renderer's files, and lets the window load nothing else. */
export function restrictSession(): void {
  const { defaultSession } = session;
  defaultSession.setPermissionCheckHandler((_, permission) => isCopying(permission));
  defaultSession.setPermissionRequestHandler((_, permission, grant) =>
    grant(isCopying(permission)),
  );
  defaultSession.webRequest.onBeforeRequest(({ url }, decide) => decide({ cancel: !isOurs(url) }));
  defaultSession.on('will-download', (event) => event.preventDefault());
  protocol.handle(SCHEME, async ({ url }) => {
    const asset = isOurs(url) ? await readAsset(new URL(url).pathname) : null;
    return asset ? new Response(asset.body, asset) : new Response(null, { status: 404 });
  });
}

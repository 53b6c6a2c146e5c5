import type { Desktop, Host } from '../../src-main/contract/host';
import type { CallOptions } from '../../src-main/contract/methods';
import { Caller } from '../../src-main/contract/transport/caller';
import { mayCommit } from '../../src-main/contract/transport/commits';
import { sendOverHttp } from '../../src-main/contract/transport/http';
import {
  CANCELLED,
  valueOf,
  type Bridge,
  type Send,
} from '../../src-main/contract/transport/messages';
import type {
  ShellInput,
  ShellMethod,
  ShellOutput,
  SavedFile,
} from '../../src-main/contract/transport/shell-methods';
import { download, takeToken } from './browser';

declare global {
  interface Window {
    lakewright?: Bridge;
  }
}

type AskShell = <M extends ShellMethod>(
  method: M,
  input: ShellInput<M>,
  options?: CallOptions,
) => Promise<ShellOutput<M>>;

function sendOverBridge(bridge: Bridge): Send {
  // Svelte's state proxies cannot be cloned, and every input is JSON anyway.
  const caller = new Caller((request) =>
    bridge.post(JSON.parse(JSON.stringify(request)) as typeof request),
  );
  bridge.onReply((reply) => caller.receive(reply));
  return async (method, input, options) => {
    const value = await caller.send(method, input, options);
    // An answer that arrives after its call was cancelled is stale, and must not reach the screen.
    return options?.signal?.aborted && !mayCommit(method) ? valueOf(CANCELLED) : value;
  };
}

function desktopOf(bridge: Bridge, ask: AskShell): Desktop {
  return {
    chooseFolder: (title) => ask('shell.chooseFolder', { title }),
    chooseFile: (title) => ask('shell.chooseFile', { title }),
    openPlanFile: () => ask('shell.openPlanFile', {}),
    pathOfDroppedFile: (file) => bridge.pathOfFile(file),
    onCommand: (listener) => bridge.onCommand(listener),
  };
}

function deliver(file: SavedFile | null): string | null {
  if (file?.url) download(file.url, file.name);
  return file?.name ?? null;
}

/** Connects over the preload bridge in Electron, and over HTTP in a browser. Call it once. */
export function connectHost(): Host {
  const bridge = window.lakewright;
  const send = bridge ? sendOverBridge(bridge) : sendOverHttp(location.origin, takeToken());
  const ask = send as AskShell;
  return {
    call: send as Host['call'],
    startup: () => ask('shell.startup', {}),
    saveSettings: async (change) => {
      await ask('shell.saveSettings', change);
    },
    openDemo: (options) => ask('shell.openDemo', {}, options),
    exportRows: async (request, options) =>
      deliver(await ask('shell.exportRows', request, options)),
    savePlan: async (plan) =>
      deliver(await ask('shell.savePlan', { address: plan.table.address, plan })),
    saveText: async (name, text) => deliver(await ask('shell.saveText', { name, text })),
    desktop: bridge ? desktopOf(bridge, ask) : null,
  };
}

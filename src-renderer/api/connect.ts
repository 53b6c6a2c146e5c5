import type { Desktop, Host } from '../../src-main/contract/host';
import type { CallOptions } from '../../src-main/contract/methods';
import { Caller } from '../../src-main/contract/transport/caller';
import { mayCommit } from '../../src-main/contract/transport/commits';
import type {
  DoorInput,
  DoorMethod,
  DoorOutput,
  SavedFile,
} from '../../src-main/contract/transport/door-methods';
import { sendOverHttp } from '../../src-main/contract/transport/http';
import {
  CANCELLED,
  valueOf,
  type Bridge,
  type Send,
} from '../../src-main/contract/transport/messages';
import { download, takeToken } from './browser';

declare global {
  interface Window {
    lakewright?: Bridge;
  }
}

type AskDoor = <M extends DoorMethod>(
  method: M,
  input: DoorInput<M>,
  options?: CallOptions,
) => Promise<DoorOutput<M>>;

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

function desktopOf(bridge: Bridge, ask: AskDoor): Desktop {
  return {
    chooseFolder: (title) => ask('door.chooseFolder', { title }),
    chooseFile: (title) => ask('door.chooseFile', { title }),
    openPlanFile: () => ask('door.openPlanFile', {}),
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
  const ask = send as AskDoor;
  return {
    call: send as Host['call'],
    startup: () => ask('door.startup', {}),
    saveSettings: async (change) => {
      await ask('door.saveSettings', change);
    },
    openDemo: (options) => ask('door.openDemo', {}, options),
    exportRows: async (request, options) => deliver(await ask('door.exportRows', request, options)),
    savePlan: async (plan) =>
      deliver(await ask('door.savePlan', { address: plan.table.address, plan })),
    saveText: async (name, text) => deliver(await ask('door.saveText', { name, text })),
    desktop: bridge ? desktopOf(bridge, ask) : null,
  };
}

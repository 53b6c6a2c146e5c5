import type { HostCommand, Settings } from '../../src-main/contract/host';
import type {
  Call,
  CallOptions,
  ExportRequest,
  WindowMethod,
} from '../../src-main/contract/methods';
import type { Plan } from '../../src-main/contract/plans';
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

/** What only the desktop app can do. Null results mean that the user cancelled a dialog. */
function desktopOf(bridge: Bridge, ask: AskShell) {
  return {
    chooseFolder: (title?: string) => ask('shell.chooseFolder', { title }),
    chooseFile: (title: string) => ask('shell.chooseFile', { title }),
    openPlanFile: () => ask('shell.openPlanFile', {}),
    pathOfDroppedFile: (file: File) => bridge.pathOfFile(file),
    onCommand: (listener: (command: HostCommand) => void) => bridge.onCommand(listener),
  };
}
export type Desktop = ReturnType<typeof desktopOf>;

/** Gives the saved file's path or name, or null if the user cancelled. */
function deliver(file: SavedFile | null): string | null {
  if (file?.url) download(file.url, file.name);
  return file?.name ?? null;
}

/** Connects over the preload bridge in Electron, and over HTTP in a browser. Call it once. */
export function connectHost() {
  const bridge = window.lakewright;
  const send = bridge ? sendOverBridge(bridge) : sendOverHttp(location.origin, takeToken());
  const ask = send as AskShell;
  return {
    call: send as Call<WindowMethod>,
    startup: () => ask('shell.startup', {}),
    saveSettings: (change: Partial<Settings>) => ask('shell.saveSettings', change),
    /** Writes the demo lake unless it is there already, and gives its folder. */
    openDemo: (options?: CallOptions) => ask('shell.openDemo', {}, options),
    exportRows: (request: ExportRequest, options?: CallOptions) =>
      ask('shell.exportRows', request, options).then(deliver),
    savePlan: (plan: Plan) =>
      ask('shell.savePlan', { address: plan.table.address, plan }).then(deliver),
    /** `name` is a suggestion, such as `orders-review.md`. */
    saveText: (name: string, text: string) => ask('shell.saveText', { name, text }).then(deliver),
    /** Null in a browser, where the window handles its own shortcuts. */
    desktop: bridge ? desktopOf(bridge, ask) : null,
  };
}
